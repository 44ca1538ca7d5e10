// Chains of steps, branches, and the parts of a message.

import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';

import { answer, branch, createHome, destination, log, mockHttp, outbox, passWith, recorder, rule, source, states, until } from '../support/index.js';

const texts = (home, name) => home.records(`${name}.jsonl`).map(({ text }) => text);
const label = answer('label', "text.split(' ')[0]");
const triage = outbox() + label + log + recorder('phone') + rule('relay', null, { name: 'Triage', via: 'label', text: '{{ text }}' })
  + branch('phone', { when: "result == 'urgent'", title: 'From {{ sender }}' })
  + branch('log', { when: "result == 'receipt'", text: 'Filed: {{ text }}' });

test('each step gets the answer before it, and the message sees them all', async (t) => {
  const steps = answer('upper', 'text.toUpperCase()') + answer('count', 'JSON.stringify({ letters: text.trim().length })');
  const text = '{{ text }}/{{ results.upper | trim }}/{{ (result | fromjson).letters }}';
  const home = createHome(t, outbox() + steps + log + rule('relay', 'log', { via: ['upper', 'count'], text }));
  assert.equal((await passWith(home, 'abc')).code, 0);
  assert.deepEqual([texts(home, 'upper'), texts(home, 'count').map((each) => each.trim()), home.lines('log.txt')], [['abc'], ['ABC'], ['abc/ABC/3']]);
  const { stdout } = await home.ok('why', (await home.json('items'))[0].id);
  assert.match(stdout, /Step .* through upper: delivered.*Answer +ABC.*Step .* through count.*Job .* to log: delivered/s);
});

test('a retry of a refused message uses the stored answer and the fixed rule', async (t) => {
  const hook = await mockHttp(t, { status: 400 });
  const config = (text) => outbox() + label + destination('hook', { type: 'webhook', url: hook.url }) + rule('relay', 'hook', { via: 'label', text });
  const home = createHome(t, config('bad {{ result | trim }}'));
  assert.equal((await passWith(home, 'one two')).code, 1);
  hook.reply = { json: {} };
  home.configure(config('good {{ result | trim }}'));
  await home.ok('retry', '--all');
  const [first, second] = hook.requests.map(({ json }) => json);
  assert.deepEqual([first.text, second.text, second.id, texts(home, 'label').length], ['bad one', 'good one', first.id, 1]);
});

test('the answer chooses the branch, and the history says when none holds', async (t) => {
  const home = createHome(t, triage);
  assert.equal((await passWith(home, { from: 'pat', text: 'urgent call' }, 'receipt 12', 'other news')).code, 0);
  assert.deepEqual(home.records('phone.jsonl').map(({ title, text }) => [title, text]), [['From pat', 'urgent call']]);
  assert.deepEqual(home.lines('log.txt'), ['Filed: receipt 12']);
  const [other, receipt] = await home.json('items');
  assert.match((await home.ok('why', receipt.id)).stdout, /Rule +Triage, branch 2/);
  assert.match((await home.ok('why', other.id)).stdout, /no branch|none of .* branches/i);
  assert.match((await home.ok('items', '--limit', '1')).stdout, /queued: step ran /);
});

test('a preview shows steps and each possible branch, and runs nothing', async (t) => {
  const home = createHome(t, outbox());
  await passWith(home, { from: 'pat', text: 'urgent call' });
  home.configure(`${triage}approve = true\n`);
  const { stdout } = await home.ok('preview');
  assert.match(stdout, /step label\n +\| urgent call\n +to phone, branch 1, only if result == 'urgent'\n +Title +From pat/);
  assert.match(stdout, /to log, branch 2, only if result == 'receipt', on hold for approval/);
  assert.deepEqual([home.exists('label.jsonl'), await states(home)], [false, []]);
});

test('branches without a step choose by the item', async (t) => {
  const home = createHome(t, outbox() + log + recorder('out') + rule('relay', null) + branch('out', { when: "text == 'a'" }) + branch('log', { when: "text in ['a', 'b']" }));
  await passWith(home, 'a', 'b', 'c');
  assert.deepEqual([texts(home, 'out'), home.lines('log.txt')], [['a'], ['b']]);
  const [{ id, state }] = await home.json('items');
  assert.equal(state, 'unmatched');
  assert.match((await home.ok('why', id)).stdout, /matched, but no branch holds/);
});

test('why and preview name the part of a condition that failed', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log', { when: "text == 'a' and sender == 'pat' and title" }));
  await passWith(home, 'a');
  for (const args of [['why', (await home.json('items'))[0].id], ['preview']]) {
    assert.match((await home.ok(...args)).stdout, /This part does not hold: sender == 'pat'\n/);
  }
});

test('attach sends the matching files, although the original is gone by then', async (t) => {
  const scans = source('scans', { type: 'folder', path: 'in', settle: '0s', backfill: true });
  const home = createHome(t, scans + recorder('out') + rule('scans', 'out', { attach: '*.pdf', approve: true }));
  home.write('in/bill.pdf', 'the bill');
  home.write('in/note.txt', 'a note');
  await home.start();
  await until(async () => (await home.json('approve')).length === 2);
  assert.match((await home.ok('approve')).stdout, /File +bill\.pdf \(.*8 bytes\)/);
  rmSync(home.path('in/bill.pdf'));
  await home.ok('approve', '--rule', 'scans to out');
  const sent = Object.fromEntries(home.records('out.jsonl').map(({ item, files }) => [item.title, files]));
  assert.deepEqual(sent, { 'bill.pdf': { 'bill.pdf': 'the bill' }, 'note.txt': {} });
});
