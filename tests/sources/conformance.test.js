// What every source must do, through the real program.

import assert from 'node:assert/strict';
import { mkdirSync, rmdirSync } from 'node:fs';
import { test } from 'node:test';

import { calendarOf, event, stamp } from '../support/calendars.js';
import { chatDatabase, createHome, feedOf, freePort, log, mockHttp, mockTelegram, rule, source, TOKEN, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { startSynapse } from '../support/synapse.js';
import { HOOK_TOKEN, post } from '../support/webhook.js';

/** Each gives the source's keys, and a way to make one item arrive. */
const sources = {
  outbox: (t, home) => [{ type: 'outbox', path: 'outbox.jsonl' }, (text) => home.append('outbox.jsonl', { text })],
  async feed(t) {
    const titles = ['old'];
    const site = await mockHttp(t, () => feedOf(...titles));
    return [{ type: 'feed', url: site.url }, (title) => titles.unshift(title)];
  },
  async page(t) {
    const site = await mockHttp(t, { body: '<p>old</p>' });
    return [{ type: 'page', url: site.url, select: 'p' }, (text) => (site.reply = { body: `<p>${text}</p>` })];
  },
  async 'json value'(t) {
    const site = await mockHttp(t, { json: { state: 'old' } });
    return [{ type: 'json', url: site.url, select: '/state' }, (state) => (site.reply = { json: { state } })];
  },
  async 'json list'(t) {
    const json = [{ id: 0, title: 'old' }];
    const site = await mockHttp(t, { json });
    return [{ type: 'json', url: site.url, id: '/id' }, (title) => json.unshift({ id: json.length, title })];
  },
  async calendar(t) {
    const titles = ['old'];
    const start = `DTSTART:${stamp(Date.now() + 3_600_000)}`;
    const site = await mockHttp(t, () => ({ body: calendarOf(...titles.map((title) => event(title, start))) }));
    return [{ type: 'calendar', url: site.url, before: '2h' }, (title) => titles.push(title)];
  },
  async imap(t) {
    const mail = await startMail(t);
    await mail.deliver({ subject: 'old' });
    return [mail.imapKeys(), (subject) => mail.deliver({ subject })];
  },
  imessage(t, home) {
    const receive = chatDatabase(home.path('chat.db'));
    receive('+12025550100', 'old');
    return [{ type: 'imessage', path: 'chat.db', allow: ['*'] }, (text) => receive('+12025550100', text)];
  },
  async matrix(t) {
    const synapse = await startSynapse(t);
    const [bot, writer] = [await synapse.user('bot'), await synapse.user('writer')];
    const room = await writer.createRoom([bot]);
    await writer.say(room, 'old');
    return [{ type: 'matrix', homeserver: synapse.url, token: bot.token, allow: [writer.id] }, (text) => writer.say(room, text)];
  },
  async telegram(t) {
    const bot = await mockTelegram(t);
    return [{ type: 'telegram', token: TOKEN, api_url: bot.url, allow: ['42'] }, bot.receive];
  },
  command(t, home) {
    home.append('printed', { text: 'old' });
    return [{ type: 'command', run: ['cat', 'printed'] }, (text) => home.append('printed', { text })];
  },
  async webhook(t) {
    const listen = `127.0.0.1:${await freePort()}`;
    // Like a real sender, it tries again by itself until it gets 202.
    const send = (text) => post(`http://${listen}`, text, { authorization: `Bearer ${HOOK_TOKEN}`, 'idempotency-key': text });
    const arrive = (text) => void until(async () => t.signal.aborted || (await send(text)).status === 202);
    return [{ type: 'webhook', listen, token: HOOK_TOKEN }, arrive];
  },
  folder(t, home) {
    home.write('inbox/old', 'content');
    return [{ type: 'folder', path: 'inbox', settle: '1s' }, (name) => home.write(`inbox/${name}`, 'content')];
  },
};

async function setUp(t, type) {
  const home = createHome(t);
  const [keys, arrive] = await sources[type](t, home);
  home.configure(`${source('it', keys)}every = "1s"\n${log}${rule('it', 'log', { text: '{{ title or text }}' })}`);
  return { home, arrive };
}

/** Single passes until the log has this many lines: a file must first settle. */
const passes = (home, lines) =>
  until(async () => (await home.run('run', '--once'), home.lines('log.txt').length >= lines), () => home.json('status').then(JSON.stringify));

/** The same for a source that takes nothing in a single pass. */
async function runs(home, lines) {
  const hub = await home.start();
  await until(() => home.lines('log.txt').length >= lines);
  await hub.stop();
}

/** Makes every commit of an item or a cursor fail, which leaves what a crash just before it would. */
const failCommits = (home) =>
  home.sql('items.db', "CREATE TRIGGER crash BEFORE INSERT ON debts BEGIN SELECT RAISE(ABORT, 'crash'); END", { write: true });

for (const type of Object.keys(sources)) {
  test(`${type}: loses nothing to a failed commit, repeats nothing, and catches up after downtime`, async (t) => {
    const { home, arrive } = await setUp(t, type);
    await home.ok('run', '--once');
    assert.deepEqual(home.lines('log.txt'), []);

    await arrive('first');
    failCommits(home);
    const crashing = await home.start();
    await until(async () => (await home.component('items')).state === 'failed', 'the commit to fail');
    await crashing.kill();
    assert.deepEqual(home.sql('items.db', "SELECT key FROM items WHERE state != 'baseline'"), []);
    home.sql('items.db', 'DROP TRIGGER crash', { write: true });
    await (type === 'webhook' ? runs : passes)(home, 1);

    const before = await home.json('items');
    await home.ok('run', '--once');
    assert.deepEqual(await home.json('items'), before);

    await arrive('while off');
    await home.start();
    await until(() => home.lines('log.txt').length === 2);
    await arrive('while on');
    await until(() => home.lines('log.txt').length === 3);
    assert.deepEqual(home.lines('log.txt'), ['first', 'while off', 'while on']);
    assert.equal((await home.json('audit')).queued, 3);
    await until(() => home.ok('status'));
  });

  test(`${type}: with the queue down, says that items are saved and later delivers once`, async (t) => {
    const { home, arrive } = await setUp(t, type);
    mkdirSync(home.path('queue.db'));
    await home.start();
    await until(async () => (await home.component('it')).last_success, 'the first sync');
    await arrive('held');
    await until(() => home.sql('items.db', 'SELECT * FROM debts').length === 1);
    const { state, reasons } = await home.component('it');
    assert.deepEqual([state, reasons.map(({ consequence }) => consequence)], ['degraded', ['items saved, automations held']]);

    rmdirSync(home.path('queue.db'));
    await until(async () => (await home.json('audit')).jobs?.delivered === 1);
    await until(() => home.ok('status'));
    assert.deepEqual([home.lines('log.txt'), home.sql('items.db', 'SELECT * FROM debts')], [['held'], []]);
  });
}

test('schedule: a tick outlives a failed commit, is held while the queue is down, and fires once', async (t) => {
  const home = createHome(t, source('it', { type: 'schedule', cron: '* * * * * *' }) + log + rule('it', 'log'));
  mkdirSync(home.path('queue.db'));
  await home.run('run', '--once');
  failCommits(home);
  await until(async () => /damaged|cannot be/.test((await home.run('run', '--once')).stdout) && home.sql('items.db', 'SELECT * FROM items').length === 0);
  home.sql('items.db', 'DROP TRIGGER crash', { write: true });
  const hub = await home.start();
  await until(() => home.sql('items.db', 'SELECT * FROM debts').length >= 2);
  assert.match((await home.component('it')).reasons[0].consequence, /items saved, automations held/);

  rmdirSync(home.path('queue.db'));
  await until(() => home.lines('log.txt').length >= 3);
  await hub.stop();
  await home.ok('run', '--once');
  const { items, jobs } = await home.json('audit');
  assert.deepEqual(jobs, { delivered: items });
});
