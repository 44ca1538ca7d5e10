// What `waybill check` says of replies. It contacts nothing.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { branch, createHome, destination, outbox, rule, source, TOKEN } from '../support/index.js';

const inbox = (keys) => source('inbox', { type: 'imap', host: '127.0.0.1', user: 'me@example.org', password: 'planted-password', ...keys });
const mailer = (keys) => destination('answer', { type: 'smtp', host: '127.0.0.1', from: 'me@example.org', ...keys });
const bot = { type: 'telegram', token: TOKEN, api_url: 'http://127.0.0.1:9' };
const room = { type: 'matrix', token: TOKEN, homeserver: 'http://127.0.0.1:9' };
const [replier, approving] = [mailer({ reply: true }), rule('inbox', undefined, { approve: true })];

const CASES = {
  'a mail reply that nothing guards': [inbox() + replier + rule('inbox', 'answer'), 0, /anybody can forge.*approve.*require_auth/],
  'a branch that takes the approval away': [inbox() + replier + approving + branch('answer', { approve: false }), 0, /anybody can forge/],
  'a branch with its rule\'s approval': [inbox() + replier + approving + branch('answer'), 0],
  'a source with require_auth': [inbox({ require_auth: true }) + replier + rule('inbox', 'answer'), 0],
  'a source that cannot be answered': [outbox() + replier + rule('relay', 'answer'), 0, /can never take an item of "relay"/],
  'a chat message for a mail reply': [source('bot', bot) + replier + rule('bot', 'answer'), 0, /only replies to the items of imap/],
  'another bot': [source('bot', bot) + destination('answer', { ...bot, token: '9:other-token', reply: true }) + rule('bot', 'answer'), 0, /another token/],
  'reply beside to': [mailer({ reply: true, to: 'a@example.org' }), 0, /to.*not used/],
  'reply beside topic': [destination('answer', { ...bot, reply: true, topic: 7 }), 0, /topic.*not used/],
  'a digest': [inbox() + replier + rule('inbox', 'answer', { digest: '0 7 * * *' }), 2, /cannot take a digest/],
  'no to': [mailer({ reply: false }), 2, /addresses in to, or set reply/],
  'no chat': [destination('answer', bot), 2, /give a chat, or set reply/],
  'no room': [destination('answer', room), 2, /give a room, or set reply/],
  'a topic that is no number': [destination('answer', { ...bot, chat: 1, topic: 'News' }), 2, /topic's id is a number/],
};

for (const [name, [configuration, status, words]] of Object.entries(CASES)) {
  test(`check: ${name}`, async (t) => {
    const { code, stdout, stderr } = await createHome(t, configuration).run('check');
    assert.equal(code, status, stdout + stderr);
    if (words) assert.match(stdout + stderr, words);
    else assert.doesNotMatch(stdout + stderr, /warning/i);
  });
}
