// What the benchmarks measure with. Linux only, as it reads /proc.

import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** A count of lines or items. BENCH_SCALE=0.01 makes them small, to try the benchmarks themselves. */
export const scaled = (count) => Math.ceil(count * Number(process.env.BENCH_SCALE ?? 1));

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function report(what, value, unit = '') {
  const shown = value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(3);
  console.log(`${what.padEnd(66)} ${shown} ${unit}`);
  return value;
}

/** The median of five tries. */
export async function repeated(measure) {
  const results = [];
  while (results.length < 5) results.push(await measure());
  return median(results);
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const field = (path, name) => Number(readFileSync(path, 'utf8').match(new RegExp(`^${name}:\\s*(\\d+)`, 'm'))[1]);
const threads = (pid) => readdirSync(`/proc/${pid}/task`).map((thread) => `/proc/${pid}/task/${thread}`);
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** In MiB. `name` is VmRSS, or VmHWM for the peak. */
export const memory = (pid, name = 'VmRSS') => field(`/proc/${pid}/status`, name) / 1024;
export const bytesWritten = (pid) => field(`/proc/${pid}/io`, 'write_bytes');
export const handles = (pid) => ({ threads: threads(pid).length, files: readdirSync(`/proc/${pid}/fd`).length });

/** The process and all that it started. */
function family(pid) {
  const children = threads(pid).flatMap((thread) => readFileSync(`${thread}/children`, 'utf8').split(' ').filter(Boolean));
  return [pid, ...children.flatMap(family)];
}

export const sharedMemory = (pid) => sum(family(pid).map((each) => field(`/proc/${each}/smaps_rollup`, 'Pss'))) / 1024;

/** Context switches in 30 s, once the threads of the start have ended and its writes are checkpointed. */
export async function wakeUps(pid) {
  const count = (thread) => sum(['voluntary', 'nonvoluntary'].map((kind) => field(`${thread}/status`, `${kind}_ctxt_switches`)));
  await sleep(40_000);
  const before = new Map(family(pid).flatMap(threads).map((thread) => [thread, count(thread)]));
  await sleep(30_000);
  return sum(family(pid).flatMap(threads).map((thread) => count(thread) - (before.get(thread) ?? 0)));
}

/**
 * Answers 204 with as little work as it can, after `delay` ms if given. A request counts once it is answered.
 * It must carry `#N#`, and `inOrder` says whether N counted up.
 */
export async function startSink({ delay } = {}) {
  const sink = { total: 0, inOrder: true };
  let [wanted, sockets] = [undefined, new Set()];
  const server = createServer({ noDelay: true }, (socket) => {
    let pending = '';
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
    socket.on('data', (bytes) => {
      pending += bytes.toString('latin1');
      const head = pending.indexOf('\r\n\r\n');
      if (head < 0 || pending.length < head + 4 + Number(pending.match(/content-length: *(\d+)/i)[1])) return;
      const number = Number(pending.match(/#(\d+)#/)[1]);
      pending = '';
      if (delay) setTimeout(answer, delay, number);
      else answer(number);
    });
    function answer(number) {
      socket.write('HTTP/1.1 204 No Content\r\n\r\n');
      sink.inOrder &&= number === sink.total;
      sink.total++;
      if (sink.total === wanted?.total) wanted.resolve();
    }
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 20_000 }), 'listening');
  sink.port = server.address().port;
  sink.url = `http://127.0.0.1:${sink.port}/`;
  sink.reaches = (total) => {
    let [last, watchdog] = [sink.total, undefined];
    return new Promise((resolve, reject) => {
      wanted = { total, resolve };
      if (sink.total >= total) resolve();
      watchdog = setInterval(() => {
        if (sink.total === last) reject(new Error(`Only ${last} of ${total} requests came`));
        last = sink.total;
      }, 30_000);
    }).finally(() => clearInterval(watchdog));
  };
  sink.close = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  return sink;
}

export const lines = (from, count) =>
  Array.from({ length: count }, (_, index) => `{"text":"Backup #${from + index}# finished in 12 minutes"}\n`).join('');
