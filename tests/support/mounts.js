// For tests that give a hub a disk of its own.

import { spawnSync } from 'node:child_process';

/** The arguments of `unshare` with which a program can mount without being root. */
export const PRIVATE_MOUNTS = ['--user', '--map-root-user', '--mount'];

export const cannotMount = spawnSync('unshare', [...PRIVATE_MOUNTS, 'mount', '-t', 'tmpfs', 'none', '/mnt']).status !== 0;
