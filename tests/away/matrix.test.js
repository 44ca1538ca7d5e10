// Alerts and commands in a room of a real Synapse.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { createHome, destination, outbox, rule, source, until } from '../support/index.js';
import { startSynapse } from '../support/synapse.js';
import { alerts, mockService, NO_ACCESS } from './support.js';

let synapse;
before(async () => (synapse = await startSynapse(null)));
after(() => synapse?.close());

/** A running Waybill whose outbox goes to Discord, and whose alerts go to a room in which `owner` may steer it. */
async function room(t, ruleKeys) {
  const [bot, owner, friend] = await Promise.all(['bot', 'owner', 'friend'].map(synapse.user));
  const id = await owner.createRoom([bot, friend]);
  const account = { type: 'matrix', homeserver: synapse.url, token: bot.token };
  const team = await mockService(t, 'team', 'discord');
  const chat = source('chat', { ...account, allow: [friend.id], control: [owner.id] }) + destination('phone', { ...account, room: id });
  const home = createHome(t, alerts('phone') + outbox() + chat + team.toml + rule('relay', 'team', ruleKeys));
  home.write('outbox.jsonl', '');
  await home.start();
  await until(async () => (await home.component('chat')).last_success);
  const said = async () => (await owner.messages(id)).filter(({ sender }) => sender === bot.id).map(({ content }) => content.body);
  return { home, id, owner, friend, team, said };
}

test('20 refused messages raise one alert, and only the owner\'s own "!retry" sends them', async (t) => {
  const { home, id, owner, friend, team, said } = await room(t);
  const texts = Array.from({ length: 20 }, (_, index) => `line ${index}`);
  team.reply = NO_ACCESS;
  home.append('outbox.jsonl', texts.map((text) => ({ text })));
  await until(async () => (await said()).length);
  assert.match((await said())[0], /20 messages to team not delivered.*Missing Access.*write: !retry/s);
  assert.equal((await owner.messages(id))[0].content.msgtype, 'm.text');

  team.accept();
  const original = await friend.say(id, '!retry');
  const text = (body, more) => owner.say(id, { msgtype: 'm.text', body, ...more });
  await text(`> <${friend.id}> !retry\n\nnot yet`, { 'm.relates_to': { 'm.in_reply_to': { event_id: original } } });
  await text('!retry', { format: 'org.matrix.custom.html', formatted_body: '<blockquote>!retry</blockquote>' });
  await text('!retry', { 'com.famedly.app.forwarded': { event_id: original } });
  const draft = await text('hello');
  await text('!retry', { 'm.new_content': { msgtype: 'm.text', body: '!retry' }, 'm.relates_to': { rel_type: 'm.replace', event_id: draft } });
  await until(async () => (await home.json('items', '--source', 'chat')).length === 6);
  assert.deepEqual([team.requests.length, (await said()).length], [1, 1]);

  await owner.say(id, '!Retry');
  await until(async () => (await said()).length === 3);
  assert.deepEqual(team.texts(), texts);
  assert.match((await said()).slice(1).join('\n'), /^Retrying 1 message.*\nWaybill: a problem is over/);
  const [command] = await home.json('items', '--source', 'chat');
  assert.deepEqual([command.sender, command.state], [owner.id, 'unmatched']);
  assert.match(command.detail, /^a command from the chat: Retrying/);
  await home.ok('audit');
});

test('a message is approved by a reply to its alert', async (t) => {
  const { home, id, owner, team, said } = await room(t, { approve: true });
  home.append('outbox.jsonl', { text: 'Ship it\n!pause' });
  const alert = await until(async () => (await owner.messages(id))[0]);
  assert.match(alert.content.body, /a message to team waits.*> Ship it\n> !pause/s);
  assert.equal(team.requests.length, 0);
  const [command] = alert.content.body.match(/!approve \w+/);
  const body = `> <${alert.sender}> ${alert.content.body.replaceAll('\n', '\n> ')}\n\n${command}`;
  await owner.say(id, { msgtype: 'm.text', body, 'm.relates_to': { 'm.in_reply_to': { event_id: alert.event_id } } });
  await until(async () => (await home.json('jobs'))[0].state === 'delivered' && (await said()).length > 1);
  assert.deepEqual(team.texts(), ['Ship it\n!pause']);
  assert.match((await said())[1], /^Approved j\w+\. It is in line for team/);
});
