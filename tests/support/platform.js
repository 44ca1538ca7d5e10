// What differs between the systems on which the tests run.

import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { binary, root } from './paths.js';

export const isWindows = process.platform === 'win32';

/** Options for a test that is skipped on other systems. `need` is what those lack. */
export const linuxOnly = (need) => ({ skip: process.platform !== 'linux' && `needs ${need}` });
export const windowsOnly = { skip: !isWindows && 'needs Windows' };
export const notUnderWine = (need) => ({ skip: isWindows && 'WINEPREFIX' in process.env && `Wine lacks ${need}` });

/** The `run` of a command that evaluates JavaScript, and so works on every system. */
export const nodeCommand = (script, ...args) => [process.execPath, '-e', script, ...args];

/** The path of windows/console.c as a program, which is built beside `waybill` if it is not there. */
export function consoleProgram() {
  const path = join(dirname(binary()), 'test-console.exe');
  if (!existsSync(path)) execFileSync('gcc', ['-o', path, join(root, 'tests/support/windows/console.c')]);
  return path;
}

/** Presses Ctrl-C, or Ctrl-Break for 'SIGBREAK', in the console of a process. False if it has none any more. */
export function pressInConsole(pid, signal) {
  return spawnSync(consoleProgram(), ['press', `${pid}`, signal === 'SIGBREAK' ? '1' : '0'], { stdio: 'ignore' }).status === 0;
}
