// Runs the benchmarks that the arguments name, or all. docs/performance.md gives the method.

import { forward } from './forward.js';
import { million } from './million.js';
import { ask, backlog, idle, latency, parallel, throughput } from './relay.js';
import { day, feeds, mailbox } from './sources.js';
import { stalls } from './stalls.js';
import { tray } from './tray.js';

const all = { throughput, ask, parallel, latency, stalls, idle, tray, feeds, mailbox, forward, day, backlog, million };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all);
for (const name of names) {
  if (!(name in all)) throw new Error(`"${name}" is none of ${Object.keys(all).join(', ')}`);
  await all[name]();
}
