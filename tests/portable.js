// Runs the command-line tests that apply on Windows and macOS as well as Linux.
//   node tests/portable.js [OPTIONS OF node --test] [FILES]
// It needs a built `waybill`, `npm ci`, and sqlite3 on the PATH. On Windows it also needs gcc.

import { spawnSync } from 'node:child_process';

import { root } from './support/paths.js';
import { consoleProgram, isWindows } from './support/platform.js';

// Left out are the files that are mostly about what only Linux has here: Dovecot, Synapse, ntfy, D-Bus,
// libfaketime, /proc, Unix sockets and shell scripts. In the files below, such a test is skipped with its reason.
const FILES = {
  agents: ['grants', 'reading', 'send'],
  cli: ['send', 'template-warnings'],
  destinations: ['folder', 'http-request', 'llm', 'replies', 'uploads'],
  faults: ['status'],
  replies: ['check', 'telegram'],
  rules: ['choosing', 'digests', 'holds', 'records', 'steps'],
  sources: ['managing-feeds', 'outbox-to', 'webhook', 'webhook-refusals'],
  windows: ['commands', 'files', 'keyring', 'stopping'],
};

const given = process.argv.slice(2);
const listed = Object.entries(FILES).flatMap(([folder, names]) => names.map((name) => `tests/${folder}/${name}.test.js`));
const files = given.some((word) => !word.startsWith('-')) ? [] : listed;

// Built here, since the test files run side by side.
if (isWindows) consoleProgram();
const { status } = spawnSync(process.execPath, ['--test', '--test-reporter=spec', ...given, ...files], { cwd: root, stdio: 'inherit' });
process.exitCode = status ?? 1;
