// What it costs to take in a million lines, and to search among them.

import assert from 'node:assert/strict';
import { statSync } from 'node:fs';

import { createHome, destination, outbox, rule, until } from '../support/index.js';
import { bytesWritten, lines, memory, repeated, report, scaled, timed } from './tools.js';

const LINES = scaled(1_000_000);
const PATIENT = { timeout: 3_600_000, every: 1000 };
/** The hub leaves fewer items than this for its hourly pass. */
const LEFT_UNINDEXED = 200;

export async function million() {
  // Each line gets its job, but nothing is sent, so that only the taking in is counted.
  const hook = destination('hook', { type: 'webhook', url: 'http://127.0.0.1:9/', enabled: false });
  const home = createHome(null, outbox() + hook + rule('relay', 'hook'));
  try {
    await takeIn(home);
    await search(home);
  } finally {
    await home.close();
  }
}

async function takeIn(home) {
  for (let from = 0; from < LINES; from += 10_000) home.write('outbox.jsonl', lines(from, Math.min(10_000, LINES - from)), { flag: 'a' });
  const hub = await home.start();
  const areQueued = async () => (await home.component('hook')).unfinished === LINES;
  const areIndexed = () => home.sql('items.db', 'SELECT count(*) AS count FROM unindexed')[0].count < LEFT_UNINDEXED;
  report(`taking in ${LINES.toLocaleString('en')} lines`, (await timed(() => until(areQueued, 'the jobs', PATIENT))) / 1000, 's');
  report('  until the search index has them too, a further', (await timed(() => until(areIndexed, 'the index', PATIENT))) / 1000, 's');
  report('  written', bytesWritten(hub.pid) / 1e9, 'GB');
  report('  peak RSS', memory(hub.pid, 'VmHWM'), 'MiB');
  for (const store of ['items.db', 'queue.db']) report(`  size of ${store}`, statSync(home.path(store)).size / 1e6, 'MB');
}

/** Each time includes the start of the `waybill` process. */
async function search(home) {
  const find = (words) => home.json('items', '--search', words, '--limit', '50');
  const [{ id }] = await find('#123#');
  for (const [what, words, found] of [
    ['a word that no item has', 'nothing', 0],
    ['a word that every item has', 'BACKUP', 50],
    ['a word of one item', `#${LINES >> 1}#`, 1],
    ['that word and two that every item has', `finished #${LINES >> 1}# minutes`, 1],
    ['a part of a word', 'inish', 50],
    ['an id', id, 1],
    ['two characters that no item has', 'zq', 0],
  ]) {
    const once = () => timed(async () => assert.equal((await find(words)).length, found, words));
    report(`  a search for ${what}`, await repeated(once), 'ms');
  }
}
