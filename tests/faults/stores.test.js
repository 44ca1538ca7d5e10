// The real program, with its stores taken from under it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { test } from 'node:test';

import { binary, createHome, destination, log, mockHttp, outbox, rule, until } from '../support/index.js';
import { cannotMount, PRIVATE_MOUNTS } from '../support/mounts.js';

async function relay(t) {
  const hook = await mockHttp(t);
  const elsewhere = createHome(t);
  const config = outbox({ path: elsewhere.path('outbox.jsonl') }) + destination('hook', { type: 'webhook', url: hook.url, on_doubt: 'ask' }) + rule('relay', 'hook');
  const home = createHome(t, config);
  const add = (...texts) => elsewhere.append('outbox.jsonl', texts.map((text) => ({ text })));
  const arrives = async (...texts) => {
    await until(() => hook.requests.length >= texts.length, () => home.json('status').then(JSON.stringify));
    assert.deepEqual(hook.requests.map(({ json }) => json.text), texts);
  };
  const reason = (name, words) => until(async () => words.test((await home.component(name)).reasons[0].cause), () => home.json('status').then(JSON.stringify));
  return { home, hook, config, elsewhere, add, arrives, reason };
}

test('a really full disk is named, also in an alert, and everything goes once there is room', { skip: cannotMount && 'a tmpfs cannot be mounted here' }, async (t) => {
  const { home, config, add, arrives } = await relay(t);
  const phone = await mockHttp(t);
  const input = `alerts = ["phone"]\n${config}${destination('phone', { type: 'webhook', url: phone.url })}`;
  const script = 'mount -t tmpfs -o size=4m none "$WAYBILL_HOME" && cat > "$WAYBILL_HOME/waybill.toml" && exec "$0" run';
  const hub = home.spawn([...PRIVATE_MOUNTS, 'sh', '-c', script, binary()], { program: 'unshare', input });
  await until(() => hub.stderr.includes('Waybill is running'), () => hub.stderr);
  const inside = (...args) => home.spawn(['--target', `${hub.pid}`, '--user', '--mount', '--preserve-credentials', ...args], { program: 'nsenter' }).exited;
  add('before');
  await arrives('before');

  await inside('dd', 'if=/dev/zero', `of=${home.path('filler')}`, 'bs=4k');
  const texts = ['a', 'b', 'c'].map((letter) => letter.repeat(100_000));
  add(...texts);
  await until(async () => /disk is full/.test((await inside(binary(), 'status')).stdout));
  await until(async () => /"store:/.test((await inside('cat', home.path('alerts.json'))).stdout), 'the alert to be remembered');
  assert.match(phone.requests[0].json.text, /because the disk is full/);
  await inside('rm', home.path('filler'));
  await arrives('before', ...texts);
  await until(async () => (await inside(binary(), 'status')).code === 0);
});

test('a queue that may not be opened holds items until its permissions return', async (t) => {
  const { home, add, arrives, reason } = await relay(t);
  await home.ok('run', '--once');
  fs.chmodSync(home.path('queue.db'), 0o000);
  // Root ignores permissions unless it gives up the right to.
  const asUser = ['--bounding-set', '-dac_override,-dac_read_search', binary(), 'run'];
  const hub = process.getuid() === 0 ? home.spawn(asUser, { program: 'setpriv' }) : home.spawn(['run']);
  await until(() => hub.stderr.includes('Waybill is running'), () => hub.stderr);
  add('held');
  await reason('queue', /Permission denied/);
  fs.chmodSync(home.path('queue.db'), 0o600);
  await arrives('held');
});

for (const store of ['items', 'queue']) {
  test(`${store}.db locked by another program is named, and recovers`, async (t) => {
    const { home, add, arrives, reason } = await relay(t);
    await home.start();
    const holder = spawn('sqlite3', ['-cmd', '.timeout 10000', home.path(`${store}.db`)]);
    t.after(() => holder.kill());
    holder.stdin.write("BEGIN IMMEDIATE; SELECT 'locked';\n");
    await new Promise((resolve) => holder.stdout.once('data', resolve));
    add('waits');
    await reason(store, /locked by another program/);
    holder.stdin.end();
    await arrives('waits');
    await until(() => home.ok('status'));
  });

  test(`${store}.db damaged while running is kept, and can be set aside`, async (t) => {
    const { home, add, arrives, reason } = await relay(t);
    await home.start();
    const rubbish = 'rubbish '.repeat(1000);
    home.write(`${store}.db`, rubbish);
    add('waits');
    await reason(store, /damaged/);
    await home.ok('set-aside', store);
    await arrives('waits');
    assert.equal(home.read(fs.readdirSync(home.dir).find((name) => name.endsWith('.aside'))), rubbish);
  });
}

test('a queue deleted while running leaves its items unaccounted', async (t) => {
  const { home, hook, add, reason } = await relay(t);
  hook.reply = { status: 403, body: '' };
  await home.start();
  add('refused');
  await reason('hook', /refused/);
  for (const side of ['', '-wal', '-shm']) fs.rmSync(home.path(`queue.db${side}`), { force: true });
  await reason('audit', /record of some items is incomplete/);
  assert.deepEqual([(await home.json('audit')).unaccounted, (await home.run('audit')).code], [1, 1]);
  hook.reply = { json: {} };
  await home.ok('replay', (await home.json('items'))[0].id);
  await until(() => home.ok('status'));
});

test('a queue restored from an older copy sends nothing twice unasked', async (t) => {
  const { home, elsewhere, hook, add, reason } = await relay(t);
  hook.script.push({ status: 503, body: '' });
  add('once');
  await home.run('run', '--once');
  fs.copyFileSync(home.path('queue.db'), elsewhere.path('queue.db'));
  await home.ok('retry', '--all');
  fs.copyFileSync(elsewhere.path('queue.db'), home.path('queue.db'));
  add('later');
  await home.start();
  await until(async () => (await home.json('audit')).jobs.blocked === 1);
  assert.match(JSON.stringify(await home.component('hook')), /restored from an older copy/);
  assert.equal(hook.requests.length, 2);
  await home.ok('dismiss', (await home.json('dead'))[0].id);
  await reason('hook', /restored/);
  await home.ok('retry', '--to', 'hook');
  await until(() => hook.requests.at(-1).json.text === 'later' && home.ok('status'));
});

test('of several hubs that start at once, one runs', async (t) => {
  const { home, add, arrives } = await relay(t);
  add('once');
  const hubs = Array.from({ length: 4 }, () => home.spawn(['run']));
  await until(() => hubs.filter(({ running }) => running).length === 1);
  assert.deepEqual(await Promise.all(hubs.filter(({ running }) => !running).map(async ({ exited }) => (await exited).code)), [2, 2, 2]);
  await arrives('once');
});

test('a backup that is made while lines come in holds both stores at one moment', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  await home.start();
  let number = 0;
  const feeding = setInterval(() => home.append('outbox.jsonl', { text: `line ${number++}` }), 2);
  t.after(() => clearInterval(feeding));
  const copies = Array.from({ length: 8 }, (_, index) => home.path(`copy-${index}`));
  for (const copy of copies) {
    const sent = home.lines('log.txt').length;
    await until(() => home.lines('log.txt').length > sent, 'another line');
    await home.ok('backup', copy);
  }
  clearInterval(feeding);
  for (const copy of copies) {
    const { items, unaccounted, errors } = JSON.parse((await home.ok('audit', '--json', { env: { WAYBILL_HOME: copy } })).stdout);
    assert.deepEqual([items > 0, unaccounted, errors], [true, 0, []]);
  }
});

test('an outbox whose reading position is damaged repeats nothing, says so, and goes on', async (t) => {
  for (const cursor of ["'junk'", "CAST(x'ff' AS TEXT)"]) {
    const home = createHome(t, outbox() + log + rule('relay', 'log'));
    // More than one batch.
    const old = Array.from({ length: 1200 }, (_, index) => `${index}`);
    home.append('outbox.jsonl', old.map((text) => ({ text })));
    await home.ok('run', '--once');
    home.sql('items.db', `UPDATE sources SET cursor = ${cursor} WHERE name = 'relay'`, { write: true });
    home.append('outbox.jsonl', { text: 'meanwhile' });
    assert.match((await home.run('run', '--once')).stdout, /was damaged.*replay them.*items from relay may have been missed/s, cursor);
    home.append('outbox.jsonl', { text: 'later' });
    await home.run('run', '--once');
    assert.deepEqual(home.lines('log.txt'), [...old, 'later'], cursor);
    assert.deepEqual(home.sql('items.db', 'SELECT count(*) AS gaps FROM notices WHERE gap'), [{ gaps: 1 }]);

    const [held] = await home.json('items', '--search', 'meanwhile');
    assert.equal(held.state, 'baseline');
    await home.ok('replay', held.id);
    assert.equal(home.lines('log.txt').at(-1), 'meanwhile');
  }
});
