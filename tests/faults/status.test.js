// What the status and the log say when servers go away, leave doubts or refuse, and after a restore.

import assert from 'node:assert/strict';
import { copyFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';

import { jobStates } from '../support/files.js';
import { createHome, destination, mockHttp, outbox, rule, services, source, until } from '../support/index.js';

const FEED = { body: '<rss version="2.0"><channel><title>t</title><item><guid>1</guid><title>a</title></item></channel></rss>' };
const hook = (name, url) => destination(name, { type: 'webhook', url, on_doubt: 'ask' });
const lines = (count, to) => Array.from({ length: count }, (_, index) => ({ text: `${index}`, to }));
const logged = (home, words) => home.lines('waybill.log').filter((line) => line.includes(words));

test('feeds whose servers have gone are not offline, are logged once, and leave a healthy feed alone', async (t) => {
  const [healthy, ...dying] = await Promise.all([0, 1, 2, 3].map(() => mockHttp(t, FEED)));
  const feeds = [healthy, ...dying].map(({ url }, index) => source(`feed${index}`, { type: 'feed', url }));
  const home = createHome(t, feeds.join(''));
  await home.start();
  await until(async () => (await home.json('items')).length === 4, 'the baseline');
  dying.forEach((server) => server.close());
  for (const requests of [2, 3]) {
    await home.ok('recheck');
    await until(() => healthy.requests.length >= requests, 'the recheck');
    await until(async () => (await home.json('status')).problems[0]?.affects.length === 3, 'the failures');
  }
  const { problems } = await home.json('status');
  assert.deepEqual(problems.map(({ cause }) => cause), ['No connection to 127.0.0.1']);
  assert.deepEqual([healthy.requests.length, logged(home, 'a source cannot be read').length], [3, 3]);
});

test('a server that refuses connections silences no alarm', async (t) => {
  const server = await mockHttp(t);
  const hooks = hook('a', server.url) + hook('b', server.url);
  const home = createHome(t, outbox({ expect_every: '1s' }) + hooks + rule('relay', 'a') + rule('relay', 'b'));
  home.append('outbox.jsonl', { text: 'one' });
  await home.start();
  await until(async () => (await jobStates(home)).join() === 'delivered,delivered', 'both deliveries');
  server.close();
  home.append('outbox.jsonl', { text: 'two' });
  await until(async () => (await jobStates(home)).slice(2).join() === 'retrying,retrying', 'both failures');
  await until(async () => (await home.json('status')).summary === 'relay is silent', 'the alarm');
});

test('refusals, doubts and unreadable input reach the log once, without the text', async (t) => {
  const [server, chat] = [await mockHttp(t), await mockHttp(t, services.slack.accepted)];
  server.script.push({ status: 400, body: 'cannot take private words' }, { status: 504, body: 'private words' });
  const home = createHome(t, outbox() + hook('hook', server.url) + destination('team', services.slack.keys(chat.url)) + rule('relay', 'hook'));
  home.append('outbox.jsonl', { text: 'private words' }, { text: 'more private words' }, '{private words');
  await home.run('run', '--once');
  home.append('outbox.jsonl', { text: ' \u200b', to: 'team' });
  await home.run('run', '--once');
  const counts = ['a message was refused', 'The message is empty', 'a message is in doubt', 'dropped as unreadable', 'private words'];
  assert.deepEqual(counts.map((words) => logged(home, words).length), [2, 1, 1, 1, 0], home.read('waybill.log'));
  assert.equal(chat.requests.length, 0);
});

test('after both stores are restored, nothing goes again until the go-ahead', async (t) => {
  const server = await mockHttp(t);
  const [home, copy] = [createHome(t, outbox() + hook('hook', server.url)), createHome(t)];
  await home.ok('run', '--once');
  await home.ok('backup', copy.dir);
  home.append('outbox.jsonl', lines(20, 'hook'));
  await home.ok('run', '--once');
  for (const store of ['items.db', 'queue.db']) {
    for (const side of ['-wal', '-shm']) rmSync(home.path(store + side), { force: true });
    copyFileSync(copy.path(store), home.path(store));
  }
  assert.equal((await home.json('status')).level, 'needs_you');
  await home.run('run', '--once');
  assert.deepEqual([server.requests.length, await jobStates(home)], [20, Array(20).fill('blocked')]);
  await home.ok('retry', '--to', 'hook');
  await home.ok('run', '--once');
  assert.equal(server.requests.length, 40);
});
