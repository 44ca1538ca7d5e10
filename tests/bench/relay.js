// Outbox lines to a webhook, through Waybill and through Node-RED.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { createHome, destination, freePort, outbox, rule, until } from '../support/index.js';
import { bytesWritten, lines, median, memory, repeated, report, scaled, startSink, timed, wakeUps } from './tools.js';

const LINES = 10_000;

const waybill = (keys) => async (home, sink) => {
  home.configure(outbox() + destination('hook', { type: 'webhook', url: sink.url, ...keys }) + rule('relay', 'hook'));
  return home.start();
};

async function nodeRed(home, sink) {
  const settings = {
    uiHost: '127.0.0.1',
    uiPort: await freePort(),
    telemetry: { enabled: false, updateNotification: false },
    editorTheme: { palette: { catalogues: [] } },
  };
  // Node-RED takes a node without a position for a setting, and does not run it.
  const placed = { z: 'tab', x: 0, y: 0 };
  const flow = [
    { id: 'tab', type: 'tab' },
    { id: 'tail', ...placed, type: 'tail', filetype: 'text', split: '\\n', filename: home.path('outbox.jsonl'), wires: [['post']] },
    { id: 'post', ...placed, type: 'http request', method: 'POST', ret: 'txt', url: sink.url, persist: true, wires: [[]] },
  ];
  home.write('settings.js', `module.exports = ${JSON.stringify(settings)}`);
  home.write('flows.json', JSON.stringify(flow));
  const [program, ...args] = process.env.NODE_RED.split(' ');
  const peer = home.spawn([...args, '--userDir', home.dir, home.path('flows.json')], { program });
  await until(() => peer.stdout.includes('Started flows'), () => peer.stdout + peer.stderr);
  return peer;
}

const contenders = [['Waybill', waybill()], ...(process.env.NODE_RED ? [['Node-RED', nodeRed]] : [])];

async function running(start, measure, sinkOptions) {
  const [home, sink] = [createHome(null), await startSink(sinkOptions)];
  try {
    home.write('outbox.jsonl', '');
    const started = await start(home, sink);
    await sleep(1000);
    return await measure({ home, sink, started, append: (text) => home.write('outbox.jsonl', text, { flag: 'a' }) });
  } finally {
    await home.close();
    sink.close();
  }
}

const rate = (start) =>
  repeated(() =>
    running(start, async ({ sink, append }) => {
      const text = lines(0, LINES);
      const time = await timed(() => (append(text), sink.reaches(LINES)));
      assert.ok(sink.inOrder || start === nodeRed);
      return (LINES / time) * 1000;
    }),
  );

export async function throughput() {
  for (const [name, start] of contenders) report(`${name}: 10,000 lines to a webhook`, await rate(start), '/s');
}

export async function parallel() {
  const count = scaled(2000);
  const measure = async ({ sink, append }) => (count / (await timed(() => (append(lines(0, count)), sink.reaches(count))))) * 1000;
  for (const [name, start] of [['Waybill, parallel = 64', waybill({ parallel: 64 })], ...contenders.slice(1)]) {
    const rate = await repeated(() => running(start, measure, { delay: 50 }));
    report(`${name}: ${count.toLocaleString('en')} lines to a webhook of 50 ms`, rate, '/s');
  }
}

/** One request after another on one connection, from a process of its own. Prints the ms for each. */
const BARE_CLIENT = `
  const socket = require('net').connect({ port: process.argv[1], host: '127.0.0.1', noDelay: true });
  let [sent, start] = [0, 0];
  const send = () => socket.write('POST / HTTP/1.1\\r\\nContent-Length: 400\\r\\n\\r\\n' + ('#' + sent++ + '#').padEnd(400));
  socket.on('connect', () => ((start = performance.now()), send()));
  socket.on('data', () => (sent < 10000 ? send() : (console.log((performance.now() - start) / sent), socket.destroy())));`;

export async function ask() {
  const bare = (home, sink) => home.spawn(['-e', BARE_CLIENT, `${sink.port}`], { program: process.execPath });
  const trip = await repeated(() => running(bare, async ({ started }) => Number((await started.exited).stdout)));
  const input = `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (n);${'INSERT INTO t VALUES (1);\n'.repeat(LINES)}`;
  const commits = ({ home }) => timed(() => home.spawn([home.path('t.db')], { program: 'sqlite3', input }).exited);
  const commit = (await repeated(() => running(() => {}, commits))) / LINES;
  report('one round trip', trip, 'ms');
  report('one synced commit', commit, 'ms');
  const reached = report('Waybill: 10,000 lines with on_doubt = "ask"', await rate(waybill({ on_doubt: 'ask' })), '/s');
  report('  of 1 / (commit + round trip)', (reached * (commit + trip)) / 10, '%');
}

export async function latency() {
  for (const [name, start] of contenders) {
    await running(start, async ({ sink, append }) => {
      const times = [];
      while (times.length < 300) {
        times.push(await timed(() => (append(lines(times.length, 1)), sink.reaches(times.length + 1))));
        await sleep(50);
      }
      report(`${name}: append to POST at 20/s, median`, median(times), 'ms');
    });
  }
}

export async function idle() {
  for (const [name, start] of contenders) {
    await running(start, async ({ started }) => {
      report(`${name}: idle wake-ups in 30 s`, await wakeUps(started.pid));
      report(`${name}: idle RSS`, memory(started.pid), 'MiB');
    });
  }
}

export async function backlog() {
  for (const count of [100_000, 1_000_000]) {
    await running(waybill(), async ({ home, sink, started, append }) => {
      await started.stop();
      for (let from = 0; from < count; from += LINES) append(lines(from, LINES));
      let hub;
      const time = await timed(async () => ((hub = await home.start()), sink.reaches(count)));
      assert.ok(sink.inOrder);
      report(`a backlog of ${count.toLocaleString('en')} lines`, time / 1000, 's');
      report('  peak RSS', memory(hub.pid, 'VmHWM'), 'MiB');
      report('  written to take them in and send them', bytesWritten(hub.pid) / 1e9, 'GB');
      await hub.stop();
      if (count === 1_000_000) await history(home);
    });
  }
}

/** Each time includes the start of the `waybill` process. */
async function history(home) {
  const ready = async () => {
    let hub;
    const time = await timed(async () => ((hub = await home.start()), home.ok('status')));
    await hub.stop();
    return time;
  };
  report('1,000,000 items of history: start to first status', await repeated(ready), 'ms');
  await home.start();
  const [{ id }] = await home.json('items', '--limit', '1');
  for (const args of [['status'], ['dead'], ['why', id], ['items', '--limit', '100']]) {
    report(`  ${args[0]}, during the audit at the start`, await repeated(() => timed(() => home.ok(...args))), 'ms');
  }
}
