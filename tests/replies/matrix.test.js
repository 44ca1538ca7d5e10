// Replies in Matrix, on a real Synapse.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { createHome, destination, mockHttp, rule, source, states } from '../support/index.js';
import { startSynapse } from '../support/synapse.js';

let synapse;
before(async () => (synapse = await startSynapse(null, { enable_media_repo: true, media_store_path: 'media' })));
after(() => synapse.close());

const inThread = (root, body) => ({ msgtype: 'm.text', body, 'm.relates_to': { rel_type: 'm.thread', event_id: root } });
const replyTo = (event_id) => ({ 'm.in_reply_to': { event_id } });

/** `bot` reads, and `writer` answers. */
async function setUp(t, ruleKeys, { isOwnWriter = false, ...keys } = {}) {
  const [bot, person] = [await synapse.user('bot'), await synapse.user('person')];
  const writer = isOwnWriter ? await synapse.user('writer') : bot;
  const newRoom = () => person.createRoom([...new Set([bot, writer])], { room_version: '10' });
  const [room, other] = [await newRoom(), await newRoom()];
  const account = { type: 'matrix', homeserver: synapse.url };
  const reading = source('chat', { ...account, token: bot.token, allow: ['*'] });
  const home = createHome(t, reading + destination('answer', { ...account, token: writer.token, reply: true, ...keys }) + rule('chat', 'answer', ruleKeys));
  await home.ok('run', '--once');
  const answers = async (where = room) => (await person.messages(where)).filter(({ sender }) => sender === writer.id).map(({ content }) => content);
  return { bot, person, room, other, home, answers };
}

test('a reply goes to the room and thread of its message, even a redacted one, in every part', async (t) => {
  const { person, room, other, home, answers } = await setUp(t, { approve: true, attach: true, text: '{{ text }}{{ text }}' });
  const upload = { method: 'POST', headers: { authorization: `Bearer ${person.token}` }, body: 'bytes' };
  const { content_uri: url } = await (await fetch(`${synapse.url}/_matrix/media/v3/upload`, upload)).json();
  const root = await person.say(room, 'Root');
  const long = await person.say(room, inThread(root, 'word '.repeat(7000)));
  const file = await person.say(room, { ...inThread(root, 'a.txt'), msgtype: 'm.file', url });
  const elsewhere = await person.say(other, 'Elsewhere');
  await home.run('run', '--once');
  const recipients = new Set((await home.json('approve')).map(({ recipient }) => recipient));
  assert.deepEqual(recipients, new Set([room, `a thread of ${room}`, other].map((where) => `${person.id} in ${where}`)));

  for (const event of [root, long]) await person.redact(room, event);
  await home.ok('approve', '--rule', 'chat to answer');
  const threaded = (event) => ({ rel_type: 'm.thread', event_id: root, is_falling_back: false, ...replyTo(event) });
  const posted = await answers();
  assert.deepEqual(posted.map((content) => content['m.relates_to']), [replyTo(root), ...[long, long, file, file].map(threaded)]);
  assert.equal(posted.at(-1).msgtype, 'm.file');
  assert.deepEqual((await answers(other)).map((content) => content['m.relates_to']), [replyTo(elsewhere)]);
  assert.match((await home.ok('test', 'answer')).stdout, /belongs to @bot/);
});

test('neither a notice nor its own account is answered', async (t) => {
  const { person, room, home, answers } = await setUp(t, { text: 'Answer' }, { isOwnWriter: true, notice: false });
  await person.say(room, { msgtype: 'm.notice', body: 'Beep' });
  await person.say(room, 'Question');
  for (let pass = 0; pass < 3; pass++) await home.ok('run', '--once');
  await home.run('replay', (await home.json('items')).at(-1).id);
  assert.equal((await answers()).length, 1);
  assert.deepEqual((await home.json('jobs')).map(({ state, cause }) => [state, cause]), [
    ['dropped', "No reply is sent, as the message is a bot's notice"],
    ['dropped', "No reply is sent, as the destination's own account wrote the message"],
    ['delivered', null],
  ]);
});

test('a room that was left or upgraded refuses its reply, and blocks no other', async (t) => {
  const { bot, person, room, other, home, answers } = await setUp(t, { approve: true });
  const upgraded = await person.createRoom([bot], { room_version: '10' });
  for (const where of [other, upgraded, room]) {
    await person.say(where, 'Question');
    await home.run('run', '--once');
  }
  await person.manage(other, 'kick', bot);
  const successor = await person.upgrade(upgraded);
  await bot.join(successor);
  await home.run('approve', '--rule', 'chat to answer');
  assert.deepEqual([await states(home), await answers(successor)], [['answer refused', 'answer refused', 'answer delivered'], []]);
  await bot.join(other);
  await home.run('retry', '--all');
  assert.equal((await answers(other)).length, 1);
});

test('a thread that the server refuses gives way to a plain reply', async (t) => {
  const server = await mockHttp(t, ({ path, json }) => {
    if (!json) return path.endsWith('whoami') ? { json: { user_id: '@writer:localhost' } } : { status: 404, json: { errcode: 'M_NOT_FOUND' } };
    return json['m.relates_to'].rel_type ? { status: 400, json: { errcode: 'M_UNKNOWN', error: "Can't send relation to unknown event" } } : { json: { event_id: '$1' } };
  });
  const { person, room, home } = await setUp(t, { when: "fields.thread != ''" }, { homeserver: server.url });
  const question = await person.say(room, inThread(await person.say(room, 'Root'), 'Question'));
  await home.ok('run', '--once');
  assert.deepEqual([await states(home), server.requests.at(-1).json['m.relates_to']], [['answer delivered'], replyTo(question)]);
});
