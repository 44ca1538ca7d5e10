// For tests of the `command` destination.

import { readFileSync } from 'node:fs';

import { destination } from './toml.js';

/** The destination `it`, which runs `script`. */
export const shell = (script, keys) => destination('it', { type: 'command', run: ['sh', '-c', script], ...keys });

/** A zombie does not count. */
export function isRunning(pid) {
  try {
    return !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
