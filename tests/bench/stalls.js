// How long a line waits on its way to a webhook while the hub does something large.

import assert from 'node:assert/strict';
import { appendFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

import { createHome, destination, log, outbox, rule, source, until } from '../support/index.js';
import { lines, median, report, scaled, startSink, timed } from './tools.js';

const PATIENT = { timeout: 1_800_000, every: 250 };
const bulk = source('bulk', { type: 'outbox', path: 'bulk.jsonl' });

/** Gives `work` a running hub, and a way to time single lines of another source for as long as something lasts. */
async function withHub(config, work) {
  const [home, sink] = [createHome(null), await startSink()];
  const configure = (more) => home.configure(outbox() + destination('hook', { type: 'webhook', url: sink.url }) + rule('relay', 'hook') + bulk + more);
  const oneLine = () => timed(() => (home.write('outbox.jsonl', lines(sink.total, 1), { flag: 'a' }), sink.reaches(sink.total + 1)));
  const waitsDuring = async (what, begin) => {
    const waits = [];
    let hasEnded = false;
    const probe = async () => {
      while (!hasEnded) {
        waits.push(await oneLine());
        await sleep(10);
      }
    };
    await Promise.all([probe(), begin().finally(() => (hasEnded = true))]);
    report(`a line's longest wait ${what}`, Math.max(...waits), 'ms');
    report(`  the median of its ${waits.length} waits`, median(waits), 'ms');
  };
  try {
    for (const file of ['outbox.jsonl', 'bulk.jsonl']) home.write(file, '');
    configure(config);
    await home.start();
    // The first line also opens the connection.
    await oneLine();
    await work({ home, configure, waitsDuring });
  } finally {
    await home.close();
    sink.close();
  }
}

/** Appends without holding up the lines that are being timed. It syncs, so that a later sync of Waybill's does not wait for these bytes. */
const appendBulk = (home, count, line) =>
  appendFile(home.path('bulk.jsonl'), Array.from({ length: count }, (_, number) => `${JSON.stringify(line(number))}\n`).join(''), { flush: true });

/** Resolves when the rules have passed over the bulk item with this number. */
const judged = (home, number) =>
  until(
    async () => {
      const [last] = await home.json('items', '--source', 'bulk', '--limit', '1');
      return last?.title === `${number}` && last.state === 'unmatched';
    },
    'the bulk items',
    PATIENT,
  );

function manyRules() {
  const keyword = (_, number) => rule('bulk', 'log', { name: `rule ${number}`, when: `text | contains('keyword${number}')` });
  return withHub(log + Array.from({ length: 200 }, keyword).join(''), ({ home, waitsDuring }) =>
    waitsDuring('while 200 rules judge texts of 20 KB', async () => {
      const count = scaled(100);
      await appendBulk(home, count, (number) => ({ title: `${number}`, text: 'Grüße, it’s some mail. '.repeat(800) }));
      await judged(home, count - 1);
    }),
  );
}

function largeDigest() {
  const digest = (enabled) =>
    destination('digest', { type: 'file', path: 'digest.txt', enabled }) +
    rule('bulk', 'digest', { digest: '* * * * * *', text: '{% for item in items %}{{ item.title }} {% endfor %}' });
  return withHub(digest(false), async ({ home, configure, waitsDuring }) => {
    const count = scaled(300);
    const unfinished = (wanted) => until(async () => (await home.component('digest')).unfinished === wanted, 'the digest', PATIENT);
    await appendBulk(home, count, (number) => ({ title: `${number}`, text: 'w '.repeat(100_000) }));
    await unfinished(count);
    await waitsDuring('while a digest of texts of 200 KB closes', () => (configure(digest(true)), unfinished(0)));
    assert.equal(home.read('digest.txt').match(/\d+/g).length, count);
  });
}

function largeHistory() {
  return withHub('', async ({ home, waitsDuring }) => {
    const count = scaled(20_000);
    await appendBulk(home, count, (number) => ({ title: `${number}`, text: 'some more words '.repeat(620) }));
    await judged(home, count - 1);
    const areIndexed = async () => (await home.spawn(['-readonly', home.path('items.db'), 'SELECT count(*) FROM unindexed'], { program: 'sqlite3' }).exited).stdout < 200;
    await waitsDuring('while texts of 10 KB are indexed', () => until(areIndexed, 'the index', PATIENT));
    // The index does not help with two characters, so this reads every item.
    await waitsDuring('while a search reads all those texts', () => home.ok('items', '--search', 'zq'));
    await waitsDuring('while they are backed up', () => home.ok('backup', home.path('copy')));
    await waitsDuring('while they are audited', () => home.ok('audit'));
  });
}

export async function stalls() {
  await manyRules();
  await largeDigest();
  await largeHistory();
}
