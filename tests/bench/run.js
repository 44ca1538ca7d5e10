// Runs the benchmarks that the arguments name, or all. docs/performance.md gives the method.

import { forward } from './forward.js';
import { ask, backlog, idle, latency, throughput } from './relay.js';
import { day, feeds, mailbox } from './sources.js';
import { tray } from './tray.js';

const all = { throughput, ask, latency, idle, tray, feeds, mailbox, forward, day, backlog };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all);
for (const name of names) {
  if (!(name in all)) throw new Error(`"${name}" is none of ${Object.keys(all).join(', ')}`);
  await all[name]();
}
