// A `webhook` source while stores fail, clients dawdle and the configuration changes.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, rmdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'node:test';

import { binary, freePort, rule, until } from '../support/index.js';
import { cannotMount, PRIVATE_MOUNTS } from '../support/mounts.js';
import { halfSent, HOOK_TOKEN, isListening, post, rawRequest, webhookHome } from '../support/webhook.js';

const texts = (home) => home.sql('items.db', "SELECT content ->> 'text' AS text FROM contents ORDER BY item").map(({ text }) => text);
const taken = (url, text) => until(async () => (await post(url, text)).status === 202, `"${text}" to be taken`);

test('503 while the item store is down, and what got 503 is never saved', async (t) => {
  const { home, url } = await webhookHome(t);
  mkdirSync(home.path('items.db'));
  await home.start();
  for (const text of ['a', 'b']) assert.equal((await post(url, text)).status, 503);
  assert.equal((await post(url, 'stranger', {})).status, 401);
  rmdirSync(home.path('items.db'));
  await taken(url, 'first');

  home.sql('items.db', "CREATE TRIGGER crash BEFORE INSERT ON debts BEGIN SELECT RAISE(ABORT, 'crash'); END", { write: true });
  const replies = await Promise.all(['c', 'd', 'e'].map((text) => post(url, text)));
  assert.deepEqual(replies.map(({ status }) => status), [503, 503, 503]);
  home.sql('items.db', 'DROP TRIGGER crash', { write: true });
  await taken(url, 'second');
  await until(() => home.lines('log.txt').join() === 'first,second');
  assert.deepEqual(texts(home), ['first', 'second']);
  const { notices, problems } = await home.json('status');
  assert.match(notices[0].text, /answered with 503/);
  assert.deepEqual(problems.map(({ consequence }) => consequence), ['1 request to hook refused']);
});

test('503 on a really full disk', { skip: cannotMount && 'a tmpfs cannot be mounted here' }, async (t) => {
  const { home, url, config } = await webhookHome(t);
  const script = 'mount -t tmpfs -o size=4m none "$WAYBILL_HOME" && cat > "$WAYBILL_HOME/waybill.toml" && exec "$0" run';
  const hub = home.spawn([...PRIVATE_MOUNTS, 'sh', '-c', script, binary()], { program: 'unshare', input: config() });
  await until(() => hub.stderr.includes('Waybill is running'), () => hub.stderr);
  const inside = (...args) => home.spawn(['--target', `${hub.pid}`, '--user', '--mount', '--preserve-credentials', ...args], { program: 'nsenter' }).exited;
  await inside('dd', 'if=/dev/zero', `of=${home.path('filler')}`, 'bs=4k');
  const large = 'x'.repeat(300_000);
  assert.deepEqual([(await post(url, large)).status, (await post(url, large)).status], [503, 503]);
  await inside('rm', home.path('filler'));
  await taken(url, large);
  assert.equal(JSON.parse((await inside(binary(), 'audit', '--json')).stdout).items, 1);
});

test('202 while paused, and each 202 outlives a kill', async (t) => {
  const { home, url } = await webhookHome(t);
  await home.ok('pause');
  const hub = await home.start();
  const accepted = [];
  const sender = async (name) => {
    for (let number = 0; hub.running; number += 1) {
      const reply = await post(url, `${name}${number}`).catch(() => undefined);
      if (reply) accepted.push(reply);
      if (accepted.length >= 40) await hub.kill();
    }
  };
  await Promise.all([...'abcdefgh'].map(sender));
  const owed = home.sql('items.db', 'SELECT id FROM items JOIN debts ON item = seq').map(({ id }) => id);
  assert.deepEqual(accepted.filter(({ status, item }) => status !== 202 || !owed.includes(item)), []);
  await home.ok('resume');
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt').sort(), texts(home).sort());
});

test('more slow clients than there are connections hold up nobody', async (t) => {
  const { home, url, port } = await webhookHome(t);
  await home.start();
  const upload = await halfSent(t, port, 'never finished');
  const slow = await Promise.all(Array.from({ length: 300 }, (_, index) => rawRequest(t, port, index % 2 ? '' : 'POST / HTTP/1.1\r\nHo')));
  assert.equal((await post(url, 'through')).status, 202);
  assert.ok(slow.some(({ socket }) => !socket.closed), 'it did not wait for their time limit');
  assert.doesNotMatch(await upload.reply, /202/);
  await until(async () => /did not arrive whole/.test((await home.component('hook')).reasons[0].cause));
  await Promise.all(slow.map(({ reply }) => reply));
  assert.match(await (await rawRequest(t, port, 'not HTTP at all\r\n\r\n')).reply, /^HTTP\/1.1 400/);
  assert.match(await (await rawRequest(t, port, `POST / HTTP/1.1\r\nX: ${'x'.repeat(200_000)}`)).reply, /^HTTP\/1.1 431/);
  assert.deepEqual(texts(home), ['through']);
});

test('a taken port and a missing secret are health reasons that fix themselves', async (t) => {
  const { home, url, port, config } = await webhookHome(t);
  const other = createServer().listen(port, '127.0.0.1');
  t.after(() => other.close());
  await once(other, 'listening');
  assert.match(JSON.stringify(await home.run('test', 'hook')), /is taken/);
  await home.start();
  await until(async () => /is taken/.test((await home.component('hook')).reasons[0].cause));
  other.close();
  await until(() => home.ok('status'));
  assert.equal((await post(url, 'a')).status, 202);

  home.configure(config({ token: { command: ['cat', 'token'] } }));
  await until(async () => /cat/.test((await home.component('hook')).reasons[0].cause));
  assert.equal((await post(url, 'b')).status, 503);
  home.write('token', `${HOOK_TOKEN}\n`);
  assert.equal((await post(url, 'c')).status, 202);
  await home.ok('status');
  assert.deepEqual(texts(home), ['a', 'c']);
});

test('only a running hub listens', async (t) => {
  const { home, port } = await webhookHome(t);
  assert.match((await home.ok('test', 'hook')).stdout, /can listen at.*does not listen there now/s);
  // They would fail, or report it, if they wanted the port.
  const other = createServer().listen(port, '127.0.0.1');
  t.after(() => other.close());
  await once(other, 'listening');
  for (const args of [['check'], ['preview'], ['send', '--to', 'log', 'Hello']]) await home.ok(...args);
  assert.match((await home.ok('run', '--once')).stdout, /taken only while Waybill keeps running/);
  await once(other.close(), 'close');
  await home.start();
  assert.match((await home.ok('test', 'hook')).stdout, /Waybill listens at/);
});

test('sources share an address, and each keeps its own token', async (t) => {
  const { home, url, table, config } = await webhookHome(t);
  const door = (keys) => table('door', { path: '/tür', token: 'of-the-door', ...keys }) + rule('door', 'log', { text: 'door {{ text }}' });
  home.configure(config() + door());
  await home.start();
  const knock = async (token) => (await post(`${url}t%C3%BCr/?token=${token}`, 'knock', {})).status;
  assert.deepEqual([await knock('of-the-door'), await knock(HOOK_TOKEN), (await post(url, 'root')).status], [202, 401, 202]);
  home.configure(config() + door({ enabled: false }));
  await home.ok('recheck');
  assert.deepEqual([await knock('of-the-door'), (await post(url, 'still')).status], [404, 202]);
  await until(() => home.lines('log.txt').join() === 'door knock,root,still');
});

test('edits and renames under load lose no request, and disabling frees the port', async (t) => {
  const { home, url, port, config } = await webhookHome(t);
  await home.start();
  const keyed = () => post(url, 'keyed', { authorization: `Bearer ${HOOK_TOKEN}`, 'idempotency-key': 'k' });
  const [first, upload, replies] = [await keyed(), await halfSent(t, port, 'across edits'), []];
  let isEditing = true;
  const sender = async () => {
    while (isEditing) replies.push(await post(url, 'load'));
  };
  const senders = Promise.all([sender(), sender()]);
  home.configure(config({ path: '//' }));
  for (const [old, next] of [['hook', 'phone'], ['phone', 'door'], ['door', 'hook']]) await home.ok('rename', old, next);
  isEditing = false;
  await senders;
  assert.deepEqual([new Set(replies.map(({ status }) => status)), await upload.finish(), await keyed()], [new Set([202]), 202, first]);
  await until(() => home.lines('log.txt').length === replies.length + 2);

  const late = await halfSent(t, port, 'too late');
  home.configure(config({ enabled: false }));
  await until(async () => !(await isListening(port)));
  assert.equal(await late.finish(), 503);

  const moved = await freePort();
  home.configure(config());
  await until(() => isListening(port));
  home.configure(config({ listen: `127.0.0.1:${moved}` }));
  await taken(`http://127.0.0.1:${moved}/`, 'moved');
  await until(async () => !(await isListening(port)) && home.lines('log.txt').at(-1) === 'moved');
  assert.equal((await home.json('audit')).items, replies.length + 3);
});
