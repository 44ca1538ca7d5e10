import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, outbox, passWith, rule, source } from '../support/index.js';
import { connectAgent, grant } from '../support/mcp.js';

const diary = source('diary', { type: 'outbox', path: 'diary.jsonl' });
const texts = ({ items }) => items.map(({ text }) => text);

test('an agent reads only its sources, and only from senders who are allowed now', async (t) => {
  const config = (keys) => outbox({ tags: ['news'], ...keys }) + diary + log + rule('relay', 'log') + grant('coder', { read: ['tag:news'] });
  const home = createHome(t, config({ allow: ['@example.org'], deny: ['spam@example.org'] }));
  home.append('diary.jsonl', { text: 'word of the diary' });
  home.append('outbox.jsonl', '{"text": "word that is broken');
  const senders = ['ann@example.org', 'spam@example.org', 'stranger@example.net', 'bob@example.org'];
  await passWith(home, ...senders.map((from) => ({ from, text: `word of ${from}` })));
  const agent = await connectAgent(t, home, 'coder');
  const all = await agent.ok('items', { source: 'relay' });
  assert.deepEqual(texts(all), ['word of bob@example.org', 'word of ann@example.org']);
  assert.doesNotMatch(JSON.stringify(all), /"log"|relay to log/);

  // The stranger's item stays dropped until the person replays it.
  home.configure(config({ deny: ['spam@example.org', 'bob@example.org'] }));
  assert.deepEqual(await agent.ok('items', { source: 'relay', search: 'word', limit: 1 }), { items: [all.items[1]], more: false });
  const unknown = await agent.refusal('items', { source: 'relay', after: 'i'.padEnd(17, '0') });
  for (const { id } of (await home.json('items')).filter(({ id }) => id !== all.items[1].id)) {
    assert.deepEqual(await agent.ok('items', { source: 'relay', search: id }), { items: [], more: false });
    assert.equal(await agent.refusal('items', { source: 'relay', after: id }), unknown);
  }
  const refusals = await Promise.all(['diary', 'waybill send', 'nothing'].map((name) => agent.refusal('items', { source: name })));
  assert.deepEqual(new Set(refusals), new Set(['this agent may not read that source; it is granted "relay".']));
});

test('after pages through every item once, and results are bounded', async (t) => {
  const home = createHome(t, outbox() + grant('coder', { read: 'relay' }));
  const numbers = Array.from({ length: 130 }, (_, index) => `${index}`);
  await passWith(home, ...numbers, { text: 'é'.repeat(200_000), title: 't'.repeat(100_000), small: 1, large: 'x'.repeat(100_000) });
  const agent = await connectAgent(t, home, 'coder');
  const seen = [];
  for (let after = (await home.json('items', '--limit', '0')).at(-1).id, more = true; more; ) {
    const page = await agent.ok('items', { source: 'relay', after, limit: 50 });
    seen.push(...texts(page).reverse());
    [after, more] = [page.items[0].id, page.more];
  }
  assert.deepEqual(seen.slice(0, -1), numbers.slice(1));

  const most = await agent.ok('items', { source: 'relay', limit: 100_000 });
  assert.deepEqual([most.items.length, most.more, most.items[0].truncated, most.items[1].truncated], [100, true, true, false]);
  const [large] = (await agent.ok('items', { source: 'relay', search: most.items[0].id })).items;
  assert.deepEqual(large.fields, { small: 1 });
  assert.ok(large.text.length > 20_000 && Buffer.byteLength(JSON.stringify(large)) < 61_000);
});

test('status has what was granted, and no other name or text', async (t) => {
  const broken = destination('lawyer', { type: 'command', run: ['false'] });
  const rules = rule('relay', 'log', { name: 'Divorce', approve: true }) + rule('relay', 'lawyer');
  const home = createHome(t, outbox() + diary + log + broken + rules + grant('coder', { send: 'log', read: 'relay', limit: '5/1h' }));
  home.append('outbox.jsonl', 'confidential, and not JSON');
  await passWith(home, 'confidential');
  await home.start();
  const { json, text } = await (await connectAgent(t, home, 'coder')).call('status');
  assert.deepEqual(json.components.map(({ name, kind, state }) => [name, kind, state]), [['relay', 'source', 'degraded'], ['log', 'destination', 'running']]);
  assert.deepEqual([json.running, json.approve, json.limit], [true, false, '5/1h']);
  assert.doesNotMatch(text, /diary|lawyer|Divorce|confidential/);
});
