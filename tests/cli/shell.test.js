import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { createHome, destination, log, mockHttp, outbox, passWith, recorder, rule, until } from '../support/index.js';

const numbers = (from, to) => Array.from({ length: to - from }, (_, index) => `n${from + index}`);

test('items --after pages through every item once, while more come in', async (t) => {
  const home = createHome(t, outbox());
  await passWith(home, ...numbers(0, 300));
  const first = (await home.json('items', '--limit', '0')).at(-1).id;
  const seen = [];
  for (let page = [{ id: first }]; page.length > 0; ) {
    page = await home.json('items', '--after', page[0].id, '--limit', '120');
    seen.push(...page.map(({ text }) => text).reverse());
    if (seen.length === 120) await passWith(home, ...numbers(300, 310));
  }
  assert.deepEqual(seen, numbers(1, 310));

  const after = async (...args) => (await home.json('items', '--after', first, ...args)).map(({ text }) => text);
  assert.deepEqual(await after('--limit', '0'), numbers(1, 310).reverse());
  assert.deepEqual(await after('--search', 'n20', '--limit', '2'), ['n200', 'n20']);
  assert.deepEqual(await after('--search', 'n0', '--limit', '0'), []);
  assert.match((await home.ok('items', '--after', first)).stderr, /There are newer ones/);
  const { code, stderr } = await home.run('items', '--after', 'inothing');
  assert.deepEqual([code, /no item has the id/.test(stderr)], [2, true]);
});

test('a command on many jobs prints a count', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log', { name: 'Ask', approve: true }));
  await passWith(home, ...numbers(0, 800));
  const ids = (await home.json('jobs', '--limit', '0')).map(({ id }) => id);
  assert.equal((await home.ok('dismiss', ...ids.slice(30))).stdout, 'Dismissed all 770 that you named.\n');
  assert.deepEqual(await home.json('dismiss', ...ids.slice(30)), { done: true });
  assert.equal((await home.ok('approve', '--rule', 'Ask')).stdout, 'Released 30 messages.\nDelivered 30 messages.\n');
  assert.match((await home.ok('retry', ...ids.slice(30, 60))).stdout, /20 more not delivered yet/);
  assert.equal((await home.ok('dismiss', '--rule', 'Ask')).stdout, 'Dismissed 30 messages.\n');
});

test('backup says what it leaves out', async (t) => {
  const home = createHome(t, log);
  assert.match((await home.ok('backup', home.path('one'))).stdout, /leaves out:\n.*keyring.*\n.*copies of files.*\n.*outboxes/);
  const { done, left_out } = await home.json('backup', home.path('two'));
  assert.deepEqual([done, left_out.length], [true, 4]);
});

test('a home that is moved as the manual says repeats nothing, and sends what was waiting with its file', async (t) => {
  const config = (enabled) => outbox() + log + rule('relay', 'log') + recorder('out', { enabled, on_doubt: 'ask' });
  const [old, moved] = [createHome(t, config(false)), createHome(t)];
  await passWith(old, 'before');
  old.write('bill.txt', 'the bill');
  await old.run('send', '--to', 'out', '--file', old.path('bill.txt'), 'waiting');
  await old.ok('backup', moved.dir);
  for (const name of ['files', 'outbox.jsonl']) cpSync(old.path(name), moved.path(name), { recursive: true, preserveTimestamps: true });
  await old.close();
  moved.configure(config(true));
  await passWith(moved, 'after');
  assert.deepEqual([moved.lines('log.txt'), moved.records('out.jsonl')], [['after'], []]);
  await moved.ok('retry', '--all');
  assert.deepEqual(moved.records('out.jsonl').map(({ files }) => files), [{ 'bill.txt': 'the bill' }]);
});

test('secret remove takes a secret out of the keyring, and out of a running hub', async (t) => {
  const desktop = await createDesktop(t, { tray: false, notifications: false, keyring: true });
  const home = desktop.createHome(destination('hook', { type: 'webhook', url: { keyring: 'hook' } }));
  const hook = await mockHttp(t);
  await home.start();
  for (const name of ['hook', 'spare']) await home.ok('secret', 'set', name, { input: hook.url });
  await home.ok('send', '--to', 'hook', 'with the secret');
  assert.deepEqual(await home.json('secret', 'remove', 'spare'), { done: true, in_use: false });
  assert.match((await home.ok('secret', 'remove', 'hook')).stdout, /still names it/);
  await home.run('send', '--to', 'hook', 'without it', '--wait', '0s');
  assert.match((await until(async () => (await home.json('dead'))[0])).error, /no secret named "hook"/);
  assert.equal(hook.requests.length, 1);
  const { code, stderr } = await home.run('secret', 'remove', 'hook');
  assert.deepEqual([code, /no secret named "hook"/.test(stderr)], [2, true]);
  await desktop.keyring.kill();
  assert.match((await home.run('secret', 'remove', 'hook')).stderr, /keyring is locked or not running/);
});
