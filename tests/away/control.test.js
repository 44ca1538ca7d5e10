// Commands from a Telegram chat, through the real program.

import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, log, outbox, passWith, rule, states, TOKEN, until } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';
import { alerts, consequences, mockBot, mockService, NO_ACCESS } from './support.js';

/** A home after its first pass. The outbox goes to Discord, and the bot's messages to log.txt. */
async function steered(t, { botKeys, ruleKeys, reply, lines = [] } = {}) {
  const [bot, team] = [await mockBot(t, botKeys), await mockService(t, 'team', 'discord')];
  const home = createHome(t, outbox() + bot.toml + team.toml + log + rule('relay', 'team', ruleKeys) + rule('bot', 'log'));
  team.reply = reply ?? team.reply;
  await passWith(home, ...lines);
  /** Writes the texts, makes a pass, and gives the answers. */
  const ask = async (...texts) => {
    const earlier = bot.answers.length;
    texts.forEach((text) => bot.say(text));
    await home.run('run', '--once');
    return bot.answers.slice(earlier).map(({ text }) => text).join('\n');
  };
  return { home, bot, team, ask };
}

test('pause, status and resume need no `allow`, are answered in their chat, and reach no rule', async (t) => {
  const { home, bot, team, ask } = await steered(t);
  assert.equal(await ask('/status@Waybill_Bot'), 'All automations are running.');
  assert.match(await ask('/PAUSE'), /paused/);
  await passWith(home, 'held');
  assert.match(await ask('!status'), /automations are paused.*write: \/resume/s);
  assert.equal(team.requests.length, 0);
  assert.match(await ask('/resume', '/pause now please'), /resumed\.\nNot obeyed: the commands are/);
  assert.deepEqual([team.texts(), bot.answers[0].chat_id, home.lines('log.txt')], [['held'], '7', []]);

  const [{ id }] = await home.json('items', '--source', 'bot');
  for (const more of [[], ['--rule', 'bot to log']]) assert.match((await home.run('replay', id, ...more)).stderr, /rules never see/);
  assert.doesNotMatch((await home.run('preview')).stdout, /pause/i);
  await home.ok('audit');
});

test('words that are forwarded, quoted, edited, for another bot or from another sender are only messages', async (t) => {
  const { home, bot, ask } = await steered(t, { botKeys: { allow: ['*'] } });
  const variants = [
    { from: { id: 43 } },
    { forward_origin: { type: 'user', sender_user: { id: 42 } } },
    { quote: { text: '/pause' } },
    { entities: [{ type: 'blockquote', offset: 0, length: 6 }] },
    { edit_date: 1 },
    { text: '/pause@other_bot' },
    { text: 'what is this?', reply_to_message: { text: '/pause' } },
    { text: '/deploy' },
  ];
  variants.forEach((more) => bot.say('/pause', more));
  assert.deepEqual([await ask(), home.exists('paused'), home.lines('log.txt').length], ['', false, variants.length]);
});

test('a command from before the first sync, or more than an hour old, is not obeyed', async (t) => {
  const bot = await mockBot(t, { allow: ['*'], backfill: true });
  const home = createHome(t, bot.toml + log + rule('bot', 'log'));
  bot.say('/pause');
  await home.ok('run', '--once');
  bot.say('/pause', { date: Math.floor(Date.now() / 1000) - 3700 });
  await home.ok('run', '--once');
  assert.deepEqual([bot.answers.length, home.exists('paused'), home.lines('log.txt')], [1, false, []]);
  assert.match((await home.json('items')).map(({ detail }) => detail).join(), /Not obeyed: it was written 61 minutes ago.*before Waybill began/);
});

test('a bare retry leaves a doubt alone, and the status names it without its text or a secret', async (t) => {
  const { home, team, ask } = await steered(t, { reply: { status: 504, body: `swordfish ${TOKEN}` }, lines: ['swordfish'] });
  const [{ id }] = await home.json('dead');
  team.accept();
  const answers = await ask('/retry', '/status', '/dismiss j0');
  assert.match(answers, new RegExp(`unless named: 1 message.*/retry ${id}.*Not done: nothing has the id`, 's'));
  assert.doesNotMatch(answers, /swordfish|planted/);
  assert.equal(team.requests.length, 1);
  await ask(`/dismiss ${id}`);
  assert.deepEqual(await states(home), ['team dismissed']);
  await ask(`/retry ${id}`);
  assert.deepEqual(team.texts(), ['swordfish']);
});

test('commands work while the queue is down, and wait while the item store is', async (t) => {
  const [bot, phone] = [await mockBot(t), await mockService(t, 'phone', 'ntfy')];
  const home = createHome(t, alerts('phone') + bot.toml + phone.toml);
  fs.mkdirSync(home.path('queue.db'));
  await home.run('run', '--once');
  assert.match(phone.texts()[0], /write on Telegram: \/status/);
  ['/status', '/retry', '/pause'].forEach((text) => bot.say(text));
  await home.run('run', '--once');
  assert.match(bot.answers.map(({ text }) => text).join('\n'), /items saved, automations held.*Not done: queue\.db.*paused/s);

  fs.renameSync(home.path('items.db'), home.path('away'));
  fs.mkdirSync(home.path('items.db'));
  bot.say('/resume');
  await home.run('run', '--once');
  assert.match(phone.texts().at(-1), /Commands from the chat wait until items\.db is back/);
  assert.ok(home.exists('paused'));
  fs.rmdirSync(home.path('items.db'));
  fs.renameSync(home.path('away'), home.path('items.db'));
  await home.run('run', '--once');
  assert.deepEqual([home.exists('paused'), bot.answers.length], [false, 4]);
});

test('an answer that fails is a reason and is sent again, and one that is refused leaves a notice', async (t) => {
  const { home, bot } = await steered(t);
  await home.start();
  bot.refusal = { status: 429, json: { ok: false, error_code: 429, parameters: { retry_after: 1 } } };
  bot.say('/status');
  await until(async () => (await consequences(home)).includes('a command from bot is not answered'));
  bot.refusal = undefined;
  await until(() => bot.answers.length && home.ok('status'));
  assert.equal(bot.answers[0].text, 'All automations are running.');
  bot.refusal = { status: 403, json: { ok: false, error_code: 403, description: 'Forbidden: bot was blocked by the user' } };
  bot.say('/pause');
  await until(async () => /could not be sent/.test((await home.json('status')).notices[0].text));
  assert.ok(home.exists('paused'));
});

test('a reply that waits is shown with its recipient, and goes there once it is approved', async (t) => {
  const [bot, phone] = [await mockBot(t, { allow: ['43'] }), await mockService(t, 'phone', 'ntfy')];
  const back = destination('back', { type: 'telegram', token: TOKEN, api_url: bot.url, reply: true });
  const home = createHome(t, alerts('phone') + bot.toml + phone.toml + back + rule('bot', 'back', { text: 'On its way', approve: true }));
  await home.ok('run', '--once');
  bot.say('Where is it?', { from: { id: 43 }, chat: { id: 4343 } });
  await home.run('run', '--once');
  assert.match(phone.texts()[0], /^Recipient: .*4343.*\n> On its way$/m);
  bot.say(phone.texts()[0].match(/\/approve \w+/)[0]);
  await home.ok('run', '--once');
  assert.equal(bot.answers.find(({ text }) => text === 'On its way').chat_id, '4343');
});

test('what a limit holds is released or closed with the words of its alert', async (t) => {
  const { home, team, ask } = await steered(t, { ruleKeys: { limit: '1/1h' } });
  const phone = await mockService(t, 'phone', 'ntfy');
  home.configure(alerts('phone') + home.read('waybill.toml') + phone.toml);
  const words = (text, effect) => text.match(new RegExp(`To ${effect}, write.*?: (.*)`))[1];
  await passWith(home, 'line 1', 'line 2', 'line 3', 'line 4');
  const [alert] = phone.texts();
  assert.doesNotMatch(alert, /line \d/);
  assert.match(await ask(words(alert, 'release the oldest')), /^Approved/);
  assert.deepEqual(team.texts(), ['line 1', 'line 2']);
  assert.equal(await ask(words(alert, 'release them all')), 'Released 2 messages from the limit.');
  assert.deepEqual(team.texts(), ['line 1', 'line 2', 'line 3', 'line 4']);

  await passWith(home, 'line 5', 'line 6');
  const close = words(await ask('/status'), 'close them all unsent');
  assert.match(await ask(close, close, '/approve j0 all', `${close} but one`), /^Dismissed 2 messages\.\nNot done: .*holds nothing.*\nNot done: no job.*\nNot obeyed/);
  assert.equal(team.requests.length, 4);
  await home.ok('run', '--once');
});

test('`all` approves no text unseen', async (t) => {
  const { home, team, ask } = await steered(t, { ruleKeys: { limit: '1/1h', approve: true }, lines: ['a', 'b', 'c'] });
  const [{ id }] = await home.json('jobs');
  assert.match(await ask(`/approve ${id} all`, `/approve ${id} all`), /^Released 2 messages from the limit\. Your approval comes next\.\nNot done/);
  assert.deepEqual([await states(home), team.requests.length], [Array(3).fill('team approval'), 0]);
});

/** After the kill, `meanwhile` uses the home without a hub. Then the command must end, and be answered. */
async function finish({ home, bot }, meanwhile) {
  await meanwhile?.();
  await home.run('run', '--once');
  assert.deepEqual(home.sql('items.db', "SELECT count(*) AS ended FROM items WHERE detail LIKE 'a command from the chat: %'"), [{ ended: 1 }]);
  assert.ok(bot.answers.length >= 1);
}

test('a retry runs once, wherever Waybill is killed', (t) =>
  killAtEachPoint(t, async (killable) => {
    const rig = await steered(t, { reply: NO_ACCESS, lines: ['refused'] });
    rig.bot.say('/retry');
    await killable(rig.home, 'run', '--once');
    // This delivers what the command has released, so that the job is refused again before the next pass.
    await finish(rig, () => rig.home.run('send', '--to', 'log', 'meanwhile'));
    assert.deepEqual(rig.home.sql('queue.db', "SELECT attempts FROM jobs WHERE destination = 'team'"), [{ attempts: 2 }]);
  }));

test('a pause runs once, wherever Waybill is killed', (t) =>
  killAtEachPoint(t, async (killable) => {
    const rig = await steered(t);
    rig.bot.say('/pause');
    await killable(rig.home, 'run', '--once');
    const wasObeyed = rig.home.exists('paused');
    await finish(rig, () => wasObeyed && rig.home.ok('resume'));
    assert.equal(rig.home.exists('paused'), !wasObeyed);
  }));

test('an approval past a limit never also approves the unseen text, wherever Waybill is killed', (t) =>
  killAtEachPoint(t, async (killable) => {
    const rig = await steered(t, { ruleKeys: { limit: '1/1h', approve: true }, lines: ['first', 'second'] });
    rig.bot.say(`/approve ${rig.home.sql('queue.db', "SELECT id FROM jobs WHERE stage = 'over_limit'")[0].id}`);
    await killable(rig.home, 'run', '--once');
    await finish(rig);
    assert.deepEqual(await states(rig.home), ['team approval', 'team approval']);
  }));
