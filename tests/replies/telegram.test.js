// Replies and topics in Telegram, against a mock.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, rule, source, states, TOKEN } from '../support/index.js';
import { mockBot, telegramError } from '../support/telegram.js';

const FORUM = { id: -1007, type: 'supergroup', title: 'Team' };
const place = (post) => [post.chat_id, post.message_thread_id, post.reply_parameters?.message_id];

async function setUp(t, ruleKeys, keys = { reply: true }) {
  const bot = await mockBot(t);
  const account = { type: 'telegram', token: TOKEN, api_url: bot.url };
  const configuration = (own) => source('bot', { ...account, allow: ['*'] }) + destination('answer', { ...account, ...own }) + rule('bot', 'answer', ruleKeys);
  const home = createHome(t, configuration(keys));
  await home.ok('run', '--once');
  return { bot, home, configuration, jobs: async () => (await home.json('jobs')).reverse() };
}

test('each part of a reply goes to the chat and topic of its message, even a deleted one', async (t) => {
  const { bot, home, jobs } = await setUp(t, { attach: true, approve: true, text: '{{ text }}{{ text }}' });
  bot.write({ text: 'In private' });
  bot.write({ caption: 'word '.repeat(500), chat: FORUM, is_topic_message: true, message_thread_id: 7, photo: [{ file_id: 'a' }] });
  bot.write({ text: 'In a chain of replies', chat: FORUM, message_thread_id: 9 });
  bot.write({ text: 'An anonymous admin', chat: FORUM, sender_chat: FORUM, from: { id: 1087968824, is_bot: true } });
  await home.run('run', '--once');
  assert.deepEqual((await jobs()).slice(0, 3).map(({ recipient }) => recipient), ['chat 42: Reader', 'chat -1007, topic 7: Reader in Team', 'chat -1007: Reader in Team']);
  bot.deleted.add(101);
  await home.ok('approve', '--rule', 'bot to answer');
  const inTopic = ['-1007', 7, 101];
  assert.deepEqual(bot.posts.map(place), [['42', undefined, 100], inTopic, inTopic, ['-1007', undefined, 102], ['-1007', undefined, 103]]);
  assert.equal(bot.posts[2].document.name, 'photo.jpg');
  assert.match((await home.ok('test', 'answer')).stdout, /belongs to the bot @example_bot/);
});

test('no bot and no channel is answered', async (t) => {
  const { bot, home, jobs } = await setUp(t, { approve: true });
  const channel = { id: -1009, type: 'channel', title: 'News' };
  bot.write({ text: 'Beep', from: { id: 7, is_bot: true } });
  bot.write({ text: 'Post', chat: channel, sender_chat: channel });
  bot.write({ text: 'Copy', chat: FORUM, sender_chat: channel, is_automatic_forward: true });
  await home.ok('run', '--once');
  assert.deepEqual([await states(home), bot.posts], [Array(3).fill('answer dropped'), []]);
  assert.equal((await jobs())[0].cause, 'No reply is sent, as a bot wrote the message');
});

test('a person who blocked the bot blocks no other reply, and a bad token blocks all', async (t) => {
  const { bot, home } = await setUp(t);
  bot.refusals.set('1', telegramError(403, 'Forbidden: bot was blocked by the user')).set('2', telegramError(401, 'Unauthorized'));
  for (const id of [1, 42, 2, 42]) bot.write({ text: 'Hi', chat: { id } });
  await home.run('run', '--once');
  assert.deepEqual(await states(home), ['answer refused', 'answer delivered', 'answer refused', 'answer blocked']);
});

test('another bot does not answer, until the destination has the right token', async (t) => {
  const { bot, home, configuration, jobs } = await setUp(t, {}, { reply: true, token: '999:another-secret-token' });
  bot.write({ text: 'Hi' });
  await home.run('run', '--once');
  assert.deepEqual([(await jobs())[0].cause, bot.posts], ['Another Telegram bot received the message', []]);
  home.configure(configuration({ reply: true }));
  await home.ok('retry', '--all');
  assert.deepEqual(bot.posts.map(place), [['42', undefined, 100]]);
});

test('an item that an earlier version saved is refused', async (t) => {
  const { bot, home, jobs } = await setUp(t, { approve: true });
  bot.write({ text: 'Hi' });
  await home.run('run', '--once');
  home.sql('queue.db', "UPDATE contents SET content = json_remove(content, '$.fields.topic', '$.fields.sender_type', '$.fields.bot')", { write: true });
  await home.run('approve', '--rule', 'bot to answer');
  assert.deepEqual([(await jobs())[0].cause, bot.posts], ['The item was saved without what a reply needs', []]);
});

test('topic names a forum topic, and a closed one blocks its destination', async (t) => {
  const { bot, home, configuration } = await setUp(t, {}, { chat: -1007, topic: 7 });
  home.write('a.txt', 'a');
  await home.ok('send', '--to', 'answer', 'Text');
  await home.ok('send', '--to', 'answer', 'File', '--file', home.path('a.txt'));
  home.configure(configuration({ chat: -1007, topic: '1' }));
  await home.ok('send', '--to', 'answer', 'General');
  assert.deepEqual(bot.posts.map(place), [7, 7, undefined].map((topic) => ['-1007', topic, undefined]));

  bot.refusals.set('-1007', telegramError(400, 'Bad Request: TOPIC_CLOSED'));
  await home.run('send', '--to', 'answer', 'Closed');
  assert.deepEqual((await home.json('dead')).map(({ scope, cause }) => [scope, cause]), [['destination', 'The Telegram topic is closed, or does not exist']]);
});
