import { spawn } from 'node:child_process';

import { isWindows, pressInConsole } from './platform.js';

/** A child process whose output is gathered in `stdout` and `stderr`. */
export class Process {
  stdout = '';
  stderr = '';

  /** `input` goes to standard input. The other options are those of `spawn`. */
  constructor(program, args, { input, ...options } = {}) {
    // On Windows this gives it a console of its own, so that Ctrl-C can reach it alone.
    this.child = spawn(program, args, { windowsHide: true, ...options });
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    // A program may exit without reading its input.
    this.child.stdin?.on('error', () => {}).end(input);
    /** Resolves to `{ code, signal, stdout, stderr }`. */
    this.exited = new Promise((resolve, reject) => {
      const finish = (code, signal) => resolve({ code, signal, stdout: this.stdout, stderr: this.stderr });
      this.child.on('error', reject).on('close', finish);
      // A grandchild that outlives the process would keep its pipes open for ever.
      this.child.on('exit', (code, signal) => setTimeout(() => this.#abandon(finish, code, signal), 2000).unref());
    });
  }

  get pid() {
    return this.child.pid;
  }

  get running() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Signals the process and waits for its end. Windows has no signals, so there all but SIGKILL are keys. */
  stop(signal = 'SIGTERM') {
    const wasPressed = () => isWindows && signal !== 'SIGKILL' && pressInConsole(this.pid, signal);
    if (this.running && !wasPressed()) this.child.kill(signal);
    return this.exited;
  }

  kill() {
    return this.stop('SIGKILL');
  }

  #abandon(finish, code, signal) {
    // One more turn of the event loop reads what is already in the pipes.
    setImmediate(() => {
      this.child.stdout?.destroy();
      this.child.stderr?.destroy();
      finish(code, signal);
    });
  }
}
