// Homes that earlier builds wrote, with a job in every stage. tests/fixtures/make-home.js made them.

import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createHome, root, until } from '../support/index.js';

const STORES = ['items.db', 'queue.db'];
const pick = (row, keys) => keys.map((key) => row[key]);

function homeOf(t, format) {
  const home = createHome(t);
  cpSync(join(root, 'tests', 'fixtures', `every-stage-${format}`), home.dir, { recursive: true });
  return home;
}

for (const format of [1, 2, 3]) {
  test(`a home of format ${format} opens whole, with the same ids`, async (t) => {
    const home = homeOf(t, format);
    const shown = JSON.parse(home.read('shown.json'));
    const ofItem = (item) => pick(item, ['id', 'source', 'sender', 'title', 'text', 'fields', 'received', 'state', 'reason', 'detail']);
    assert.deepEqual((await home.json('items', '--limit', '0')).map(ofItem), shown.items.map(ofItem));

    // The hub was killed while it sent one job, and the entries of a refused digest now read as refused.
    const stateNow = ({ state, rule }) => (state === 'sending' ? 'in_doubt' : rule === 'refused digest' ? 'refused' : state);
    const ofJob = (job) => pick(job, ['id', 'item', 'rule', 'destination', 'text', 'state', 'attempts', 'created', 'receipt', 'digest']);
    const expected = shown.jobs.map((job) => ofJob({ ...job, state: stateNow(job) }));
    assert.deepEqual((await home.json('jobs', '--limit', '0')).map(ofJob), expected);

    const audit = await home.json('audit');
    assert.deepEqual([audit.items, audit.unaccounted, audit.errors], [shown.items.length, 0, []]);
    const first = shown.items.at(-1);
    const { rules } = await home.json('why', first.id);
    assert.deepEqual(rules.slice(0, 2).map((verdict) => pick(verdict, ['rule', 'result', 'detail'])), [
      ['ok', 'matched', "title == 'ok'"],
      ['picky', 'not_matched', "title == 'picky'"],
    ]);
    for (const words of ['GRÜSSE köln', 'zx-81', 'order-4711', first.id]) {
      assert.deepEqual((await home.json('items', '--search', words)).map(({ id }) => id), [first.id], words);
    }
    assert.deepEqual(STORES.map((store) => home.sql(store, 'PRAGMA user_version')[0].user_version), [2, 3]);
  });

  test(`the work in a home of format ${format} completes, and nothing is done twice`, async (t) => {
    const home = homeOf(t, format);
    const jobs = () => home.json('jobs', '--limit', '0');
    const idsIn = async (state) => (await jobs()).filter((job) => job.state === state).map(({ id }) => id);
    // The fixtures' script `act` waits for a file of this name.
    home.write('mended', '');
    home.write('absent', home.read('act'), { mode: 0o755 });
    await home.start();
    await home.ok('retry', '--all');
    await home.ok('retry', ...(await idsIn('in_doubt')));
    if (format >= 2) await home.ok('approve', ...(await idsIn('on_hold')));
    const unsent = async () => (await jobs()).filter(({ state }) => state !== 'delivered').map(({ state, text }) => `${state} ${text}`);
    await until(async () => (await unsent()).length === 2, unsent);
    assert.deepEqual((await unsent()).sort(), ['dismissed dismissed', 'dropped dropped']);

    const expected = {
      ok: ['gathered one;gathered two;', 'held', 'to think about: a new answer', ...(format >= 2 ? ['beyond', 'to approve'] : [])],
      picky: ['refused', 'refused one;refused two;'],
      busy: ['helped: the first answer', 'retrying', 'waiting'],
      choosy: ['bad'],
      absent: ['blocked', 'blocking'],
      unsure: ['in doubt'],
      slow: ['sending'],
      thinker: ['pending step\nto think about'],
      helper: [],
      late: [],
    };
    for (const [name, texts] of Object.entries(expected)) {
      assert.deepEqual(home.lines(`got-${name}.jsonl`).map((line) => JSON.parse(line).text).sort(), texts.sort(), name);
    }
    const audit = await home.json('audit');
    assert.deepEqual([audit.items, audit.held, audit.unaccounted], [JSON.parse(home.read('shown.json')).items.length, 0, 0]);
  });
}

test('stores of a later format are refused and left as they are', async (t) => {
  const home = homeOf(t, 2);
  for (const store of STORES) home.sql(store, 'PRAGMA user_version = 4', { write: true });
  const bytes = () => STORES.map((store) => readFileSync(home.path(store)));
  const before = bytes();
  for (const args of [['items'], ['jobs'], ['audit'], ['backup', home.path('copy')], ['run', '--once']]) {
    const { code, stdout, stderr } = await home.run(...args);
    assert.equal(code, 1, args[0]);
    assert.match(stdout + stderr, /from a newer Waybill/, args[0]);
  }
  assert.deepEqual(bytes(), before);
});
