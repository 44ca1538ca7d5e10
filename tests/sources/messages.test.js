import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { chatDatabase, createHome, destination, log, mockTelegram, rule, source, TOKEN, until } from '../support/index.js';
import { startSynapse } from '../support/synapse.js';

let synapse;
before(async () => (synapse = await startSynapse(null)));
after(() => synapse.close());

async function matrixRoom(t, { more = () => '', options } = {}) {
  const [bot, writer] = [await synapse.user('bot'), await synapse.user('writer')];
  const room = await writer.createRoom([bot], options);
  const account = { type: 'matrix', homeserver: synapse.url, token: bot.token };
  const home = createHome(t, source('chat', { ...account, allow: ['*'] }) + log + rule('chat', 'log') + more({ ...account, room }));
  await home.run('run', '--once');
  return { bot, writer, room, home };
}

test('matrix: a gap in /sync is filled in order', async (t) => {
  const { writer, room, home } = await matrixRoom(t);
  const texts = Array.from({ length: 60 }, (_, index) => `message ${index}`);
  for (const text of texts) await writer.say(room, text);
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), texts);
});

test('matrix: a message that is redacted while held is gone', async (t) => {
  const { writer, room, home } = await matrixRoom(t);
  await home.ok('pause');
  const regretted = await writer.say(room, 'regretted');
  await writer.say(room, 'kept');
  await home.run('run', '--once');
  await writer.redact(room, regretted);
  await home.ok('resume');
  await home.run('run', '--once');
  assert.deepEqual((await home.json('items')).map(({ state, reason }) => reason ?? state), ['queued', 'gone']);
  assert.deepEqual(home.lines('log.txt'), ['kept']);
});

test('matrix: a rule that posts into its own room does not loop', async (t) => {
  const { writer, room, home } = await matrixRoom(t, { more: (keys) => destination('echo', keys) + rule('chat', 'echo') });
  await writer.say(room, '@room <b>ping</b>');
  for (let pass = 0; pass < 3; pass++) await home.ok('run', '--once');
  const [, echo, ...rest] = await writer.messages(room);
  assert.deepEqual([echo.content.body, echo.content.formatted_body, echo.content['m.mentions'], rest], ['@room <b>ping</b>', undefined, {}, []]);
});

test('matrix: an encrypted room is a visible reason', async (t) => {
  const encrypted = { type: 'm.room.encryption', state_key: '', content: { algorithm: 'm.megolm.v1.aes-sha2' } };
  const { writer, room, home } = await matrixRoom(t, { options: { initial_state: [encrypted] } });
  await writer.say(room, { algorithm: 'm.megolm.v1.aes-sha2', ciphertext: 'x', session_id: 'y' }, 'm.room.encrypted');
  await home.start();
  await until(async () => /encrypted/.test(JSON.stringify((await home.component('chat')).reasons)));
  assert.deepEqual(home.lines('log.txt'), []);
});

test('telegram: a rejected token needs a person and shows no secret', async (t) => {
  const bot = await mockTelegram(t);
  bot.reply = { status: 401, json: { ok: false, error_code: 401, description: 'Unauthorized' } };
  const home = createHome(t, source('bot', { type: 'telegram', token: TOKEN, api_url: bot.url, allow: ['42'] }));
  const { code, stdout } = await home.run('run', '--once');
  assert.equal(code, 1);
  assert.match(stdout, /Unauthorized/);
  assert.ok(!stdout.includes(TOKEN));
});

test('telegram: what arrives while the address or the bot is changed fires, and no offset goes to the wrong server', async (t) => {
  const [first, second, third] = [await mockTelegram(t), await mockTelegram(t), await mockTelegram(t)];
  const config = (api_url, token) => source('bot', { type: 'telegram', token, api_url, allow: ['*'] }) + log + rule('bot', 'log');
  const home = createHome(t, config(first.url, TOKEN));
  await home.ok('run', '--once');
  for (const bot of [first, second]) bot.receive('seen');
  await home.ok('run', '--once');

  second.receive('meanwhile');
  home.configure(config(second.url, '123456:another-token-of-the-same-bot'));
  await home.ok('run', '--once');
  assert.doesNotMatch(second.requests[0].path, /offset/);
  assert.deepEqual(home.lines('log.txt'), ['seen', 'meanwhile']);

  const message = (message_id, date, text) => ({ update_id: message_id, message: { message_id, date, chat: { id: 42 }, text } });
  third.reply = { json: { ok: true, result: [message(1, 1, 'long ago'), message(2, Math.ceil(Date.now() / 1000), 'to the new bot')] } };
  home.configure(config(third.url, '777:the-token-of-another-bot'));
  await home.run('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['seen', 'meanwhile', 'to the new bot']);
  assert.equal((await home.json('items', '--state', 'baseline')).length, 1);
  assert.match(JSON.stringify((await home.json('status')).problems), /another bot/);
});

test('imessage: handles match in any spelling, and a stranger can be allowed afterwards', async (t) => {
  const keys = { type: 'imessage', path: 'chat.db', allow: ['(202) 555-0100', 'Pat@example.com'] };
  const home = createHome(t, `region = "US"\n${source('texts', keys)}${log}${rule('texts', 'log')}`);
  const receive = chatDatabase(home.path('chat.db'));
  await home.ok('run', '--once');
  receive('+12025550100', 'one');
  receive('pat@example.com', 'two');
  receive('+442025550100', 'three');
  await home.ok('run', '--once');
  const [stranger] = await home.json('items');
  assert.deepEqual([stranger.reason, stranger.text, home.lines('log.txt')], ['not_allowed', null, ['one', 'two']]);
  await home.ok('allow', 'texts', '+44 20 2555 0100', '--replay');
  assert.deepEqual(home.lines('log.txt'), ['one', 'two', 'three']);
});
