import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { binary } from './paths.js';
import { Process } from './process.js';
import { until } from './wait.js';

/**
 * A temporary WAYBILL_HOME, removed with its processes when the test `t` ends. Without `config` it
 * starts empty. Outside a test, pass `null` and call `close`.
 */
export function createHome(t, config, { env } = {}) {
  const home = new Home(env);
  t?.after(() => home.close());
  if (config !== undefined) home.configure(config);
  return home;
}

class Home {
  #processes = new Set();

  constructor(env) {
    this.dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'waybill-')));
    const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$|^NODE_TEST/i.test(name));
    /** What every command gets. The bus address leads nowhere, to keep tests off the real desktop. */
    this.env = {
      ...Object.fromEntries(inherited),
      WAYBILL_HOME: this.dir,
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path('no-bus')}`,
      ...env,
    };
  }

  path(...names) {
    return join(this.dir, ...names);
  }

  exists(name) {
    return fs.existsSync(this.path(name));
  }

  read(name) {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  /** A file's lines; none if it does not exist yet. */
  lines(name) {
    return this.exists(name) ? this.read(name).split('\n').filter(Boolean) : [];
  }

  /** A file's lines, each read as JSON. */
  records(name) {
    return this.lines(name).map((line) => JSON.parse(line));
  }

  write(name, content, options) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, options);
  }

  /** Appends one line for each entry, in one write. Strings go as they are, the rest as JSON. */
  append(name, ...entries) {
    const lines = entries.flat().map((entry) => (typeof entry === 'string' ? entry : JSON.stringify(entry)));
    this.write(name, `${lines.join('\n')}\n`, { flag: 'a' });
  }

  /** Replaces waybill.toml in one step. */
  configure(text) {
    this.write('waybill.toml.new', text);
    fs.renameSync(this.path('waybill.toml.new'), this.path('waybill.toml'));
  }

  /** Starts `waybill ARGS` without waiting. Options: `program`, `env`, `input` and those of `spawn`. */
  spawn(args, { program = binary(), env, ...options } = {}) {
    const started = new Process(program, args, { ...options, env: { ...this.env, ...env } });
    this.#processes.add(started);
    const forget = () => this.#processes.delete(started);
    started.exited.then(forget, forget);
    return started;
  }

  /** Runs `waybill ARGS…` to its end: `{ code, stdout, stderr }`. Options may follow the arguments. */
  run(...args) {
    const options = typeof args.at(-1) === 'object' ? args.pop() : {};
    return this.spawn(args, { timeout: 120_000, killSignal: 'SIGKILL', ...options }).exited;
  }

  /** Like `run`, but fails unless the exit status is 0. */
  async ok(...args) {
    const result = await this.run(...args);
    assert.equal(result.code, 0, `waybill ${args.join(' ')}\n${result.stdout}${result.stderr}`);
    return result;
  }

  /** What `waybill ARGS… --json` prints, whatever the exit status. */
  async json(...args) {
    const { code, stdout, stderr } = await this.run(...args, '--json');
    assert.ok(stdout, `waybill ${args.join(' ')} printed nothing and exited ${code}\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** One component of `status --json`. Give `kind` if the name is used twice. */
  async component(name, kind) {
    const { components } = await this.json('status');
    return components.find((each) => each.name === name && (!kind || each.kind === kind));
  }

  /** Starts `waybill run` and waits until it takes requests. Returns its `Process`. */
  async start(options) {
    const hub = this.spawn(['run'], options);
    await until(() => !hub.running || hub.stderr.includes('Waybill is running'), 'the hub to start', { every: 5 });
    if (!hub.running) assert.fail(`The hub exited at once: ${(await hub.exited).stderr}`);
    return hub;
  }

  /** The rows that `query` gives in a store such as "items.db", read by the sqlite3 program. */
  sql(store, query, { write = false } = {}) {
    const args = ['-json', '-cmd', '.timeout 10000', ...(write ? [] : ['-readonly']), this.path(store), query];
    return JSON.parse(execFileSync('sqlite3', args, { encoding: 'utf8', maxBuffer: 2 ** 30 }) || '[]');
  }

  async close() {
    await Promise.allSettled([...this.#processes].map((each) => each.kill()));
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
