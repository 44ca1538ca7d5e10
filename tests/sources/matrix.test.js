// Matrix rooms that are lost or upgraded, and accounts that move, on a real Synapse.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { createHome, destination, log, mockHttp, rule, source, until } from '../support/index.js';
import { startSynapse } from '../support/synapse.js';

let synapse;
before(async () => (synapse = await startSynapse(null)));
after(() => synapse.close());

const reading = (keys) => source('chat', { type: 'matrix', homeserver: synapse.url, allow: ['*'], ...keys }) + log + rule('chat', 'log');

/** Each pass is a new process, so whatever happens between two happens while Waybill is off. */
async function setUp(t, listed) {
  const [bot, owner] = [await synapse.user('bot'), await synapse.user('owner')];
  const room = await owner.createRoom([bot], { room_version: '10' });
  await owner.say(room, 'old');
  const home = createHome(t, reading({ token: bot.token, ...(listed && { rooms: [room] }) }));
  const pass = async () => (await home.json('run', '--once')).problems;
  const causes = async () => (await pass()).map(({ cause }) => cause).join('\n');
  assert.deepEqual(await pass(), []);
  return { bot, owner, room, home, pass, causes };
}

for (const listed of [true, false]) {
  const name = `matrix ${listed ? 'with' : 'without'} rooms`;

  test(`${name}: an upgrade is a reason until the new room is joined, and nothing said there is lost`, async (t) => {
    const { bot, owner, room, home, causes } = await setUp(t, listed);
    const second = await owner.upgrade(room);
    await owner.say(second, 'before joining');
    for (let pass = 0; pass < 2; pass++) assert.match(await causes(), new RegExp(`was upgraded.*not joined ${second}$`));
    await bot.join(second);
    await bot.leave(room);
    assert.equal(await causes(), '');

    const third = await owner.upgrade(second);
    await bot.join(third);
    await owner.say(third, 'after joining');
    assert.equal(await causes(), '');
    assert.deepEqual(home.lines('log.txt'), ['before joining', 'after joining']);
  });

  test(`${name}: all that is said in the new room before the account joins it fires once, in order`, async (t) => {
    const { bot, owner, room, home, causes } = await setUp(t, listed);
    const second = await owner.upgrade(room);
    const texts = Array.from({ length: 30 }, (_, index) => `early ${index}`);
    for (const text of texts.slice(0, 25)) await owner.say(second, text);
    await causes();
    for (const text of texts.slice(25)) await owner.say(second, text);
    await bot.join(second);
    assert.deepEqual([await causes(), await causes(), home.lines('log.txt')], ['', '', texts]);
  });

  test(`${name}: being removed, banned or leaving lasts as a reason, and has an action that ends it`, async (t) => {
    for (const [act, says] of [['kick', /was removed from/], ['ban', /was banned from/], ['leave', /has left|is not in/]]) {
      const { bot, owner, room, home, pass, causes } = await setUp(t, listed);
      await owner.say(room, 'last words');
      await (act === 'leave' ? bot.leave(room) : owner.manage(room, act, bot));
      if (act === 'leave') await bot.call('POST', `rooms/${room}/forget`, {});
      assert.match(await causes(), says);
      const [{ cause, action }, ...others] = await pass();
      assert.deepEqual([says.test(cause), action.type, others], [true, listed ? 'edit' : 'dismiss', []]);
      if (act !== 'leave') assert.deepEqual(home.lines('log.txt'), ['last words']);
      if (listed) home.configure(reading({ token: bot.token, rooms: [await owner.createRoom([bot])] }));
      else await home.ok('dismiss', action.id);
      assert.equal(await causes(), '');
    }
  });

  test(`${name}: an open invitation is a reason, and the room's history does not fire`, async (t) => {
    const { bot, owner, room, home, causes } = await setUp(t, listed);
    const other = await owner.createRoom();
    await owner.say(other, 'history');
    if (listed) {
      home.configure(reading({ token: bot.token, rooms: [room, other] }));
      assert.equal(await causes(), `The Matrix account is not in the room ${other}`);
    }
    await owner.manage(other, 'invite', bot);
    assert.equal(await causes(), `The Matrix account has not accepted its invitation to ${other}`);
    await bot.join(other);
    await owner.say(other, 'news');
    assert.deepEqual([await causes(), home.lines('log.txt')], ['', ['news']]);
  });
}

test('matrix: a running hub notices an upgrade at once', async (t) => {
  const { owner, room, home } = await setUp(t, true);
  await home.start();
  await owner.say(room, 'still open');
  await until(() => home.lines('log.txt').length === 1);
  assert.deepEqual((await home.json('status')).problems, []);
  await owner.upgrade(room);
  await until(async () => /was upgraded/.test(JSON.stringify((await home.component('chat')).reasons)), 'the reason', { timeout: 20_000 });
});

test('matrix: the cursor of release 0.1.0 fires nothing old, and an upgrade that it passed over is found', async (t) => {
  const { owner, room, home, causes } = await setUp(t, true);
  await owner.upgrade(room);
  await causes();
  home.sql('items.db', "UPDATE sources SET cursor = json_remove(cursor, '$.began', '$.rooms', '$.scope') WHERE name = 'chat'", { write: true });
  assert.match(await causes(), /was upgraded/);
  assert.deepEqual(home.lines('log.txt'), []);
});

test('matrix: what is said while a room is missing from the list fires if it was read before, and is otherwise offered', async (t) => {
  const { bot, owner, room, home, causes } = await setUp(t, true);
  const other = await owner.createRoom([bot]);
  home.configure(reading({ token: bot.token, rooms: [room.slice(0, -1)] }));
  await owner.say(room, 'meanwhile');
  await owner.say(other, 'never read');
  assert.match(await causes(), /is not in the room/);
  await owner.say(other, 'news');
  home.configure(reading({ token: bot.token, rooms: [room, other] }));
  assert.equal(await causes(), `What was said in the Matrix room ${other} before it was read is saved as baseline, and you can replay it`);
  const [{ id }] = home.sql('items.db', `SELECT id FROM items WHERE locator = '${other}' AND state = 'baseline'`);
  await home.ok('replay', id);
  assert.deepEqual(home.lines('log.txt'), ['meanwhile', 'news', 'never read']);
});

test('matrix: what release 0.1.0 passed over in the new room is offered, and does not fire', async (t) => {
  const { bot, owner, room, home, causes } = await setUp(t, true);
  const second = await owner.upgrade(room);
  await owner.say(second, 'passed over');
  await causes();
  home.sql('items.db', "UPDATE sources SET cursor = json_remove(cursor, '$.began', '$.rooms', '$.scope') WHERE name = 'chat'", { write: true });
  await bot.join(second);
  assert.match(await causes(), /is saved as baseline/);
  const saved = home.sql('items.db', `SELECT state FROM items WHERE locator = '${second}'`);
  assert.deepEqual([saved.map(({ state }) => state), home.lines('log.txt')], [['baseline'], []]);
});

test('matrix: another account goes on in the room that replaced a listed one', async (t) => {
  const { bot, owner, room, home, causes } = await setUp(t, true);
  const [second, heir] = [await owner.upgrade(room), await synapse.user('heir')];
  for (const account of [bot, heir]) await account.join(second);
  await causes();
  await owner.say(second, 'meanwhile');
  home.configure(reading({ token: heir.token, rooms: [room] }));
  assert.doesNotMatch(await causes(), /is not in/);
  assert.deepEqual(home.lines('log.txt'), ['meanwhile']);
});

test('matrix: a sticker is an item', async (t) => {
  const { owner, room, home, causes } = await setUp(t, true);
  await owner.call('PUT', `rooms/${room}/send/m.sticker/1`, { body: 'A cat', url: 'mxc://localhost/cat', info: {} });
  assert.deepEqual([await causes(), (await home.json('items'))[0].text], ['', 'A cat']);
});

test('matrix: what arrives while the homeserver or the account is changed fires once', async (t) => {
  const { bot, owner, room, home, causes } = await setUp(t, false);
  const texts = Array.from({ length: 50 }, (_, index) => `meanwhile ${index}`);
  for (const text of texts.slice(0, 25)) await owner.say(room, text);
  home.configure(reading({ token: bot.token, homeserver: synapse.url.replace('127.0.0.1', 'localhost') }));
  assert.deepEqual([await causes(), home.lines('log.txt')], ['', texts.slice(0, 25)]);

  const heir = await synapse.user('heir');
  await heir.join(room);
  await bot.say(room, 'its own');
  for (const text of texts.slice(25)) await owner.say(room, text);
  const strange = await owner.createRoom([heir]);
  await owner.say(strange, 'unrelated');
  home.configure(reading({ token: heir.token }));
  assert.match(await causes(), /account or the homeserver has changed/);
  assert.deepEqual(home.lines('log.txt'), texts);
  const [{ id }] = home.sql('items.db', `SELECT id FROM items WHERE locator = '${strange}' AND state = 'baseline'`);
  await home.ok('replay', id);
  assert.equal(home.lines('log.txt').at(-1), 'unrelated');
});

test('matrix: another server with the same user name is not asked for the old position', async (t) => {
  const { bot, home, causes } = await setUp(t, false);
  const message = { type: 'm.room.message', event_id: '$1', sender: '@ann:localhost', origin_server_ts: Date.now(), content: { body: 'found' } };
  const rebuilt = await mockHttp(t, { json: { user_id: bot.id, next_batch: 's1', rooms: { join: { '!new:localhost': { timeline: { events: [message] } } } } } });
  home.configure(reading({ token: bot.token, homeserver: rebuilt.url }));
  assert.match(await causes(), /has changed/);
  assert.deepEqual([rebuilt.requests.filter(({ path }) => path.includes('since=')), home.lines('log.txt')], [[], []]);
});

test('matrix: a post never goes to a closed room, and follows the upgrade once the account has joined', async (t) => {
  const [bot, owner] = [await synapse.user('bot'), await synapse.user('owner')];
  const room = await owner.createRoom([bot], { power_level_content_override: { users: { [owner.id]: 100, [bot.id]: 100 } }, room_version: '10' });
  const home = createHome(t, destination('room', { type: 'matrix', homeserver: synapse.url, token: bot.token, room }));
  const second = await owner.upgrade(room);
  assert.equal((await home.run('test', 'room')).code, 1);
  await home.run('send', '--to', 'room', 'hello');
  const [{ state, error }] = await home.json('dead');
  assert.deepEqual([state, error.includes(`was upgraded, and the account is not in ${second}`)], ['refused', true]);
  await bot.join(second);
  await home.ok('retry', '--to', 'room');
  const bodies = async (id) => (await owner.messages(id)).map(({ content }) => content.body);
  assert.deepEqual([await bodies(room), await bodies(second)], [[], ['hello']]);
});

test('matrix: signing in with a password replaces a dead token, and leaves no session if it cannot be stored', async (t) => {
  const bot = await synapse.user('bot');
  const signIn = (home, password) => home.run('sign-in', 'chat', { input: `${bot.id}\n${password}\n` });
  const sessions = async () => (await bot.call('GET', 'devices')).devices.filter(({ display_name }) => display_name === 'Waybill').length;

  const withoutKeyring = createHome(t, reading({ token: { env: 'TOKEN' } }));
  assert.match((await signIn(withoutKeyring, bot.password)).stderr, /keyring/);
  assert.equal(await sessions(), 0);

  const home = createHome(t, reading({ token: 'expired-long-ago' }));
  assert.match((await home.run('run', '--once')).stdout, /waybill sign-in/);
  assert.match((await signIn(home, 'mistyped')).stderr, /rejected the user name or the password/);
  const { code, stdout, stderr } = await signIn(home, bot.password);
  assert.deepEqual([code, await sessions()], [0, 1], stderr);
  await home.ok('run', '--once');
  assert.ok(!(home.read('waybill.toml') + stdout + stderr).includes(bot.password));
  assert.doesNotMatch(stdout + stderr, /syt_/);
});
