// The recipes that reply, as the manual has them, and with the program killed at each point.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';

import { createHome, states, TOKEN } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';
import { startMail } from '../support/mail.js';
import { example, recipe } from '../support/recipes.js';
import { mockBot, PHOTO } from '../support/telegram.js';

/** A home with the recipe and its agent, after the first sync. The agent notes each run in `runs`. */
async function homeOf(t, heading, changes) {
  const home = createHome(t, recipe(heading, changes));
  home.env.HOME = home.dir;
  home.write('agent', `${example(heading, 'python')}open("runs", "a").write("run\\n")\n`, { mode: 0o755 });
  await home.ok('run', '--once');
  return home;
}

/** Makes a pass, and decides a reply in doubt as a person would. At no time may more than one have arrived. */
async function recover(home, arrivals) {
  await home.run('run', '--once');
  for (const { id, destination, state } of await home.json('dead')) {
    assert.equal(state, 'in_doubt');
    await home.run(destination === 'answer' && (await arrivals()).length > 0 ? 'arrived' : 'retry', id);
  }
  await home.run('run', '--once');
  assert.equal((await home.json('audit')).unaccounted, 0);
  assert.ok(home.lines('runs').length <= 2);
}

describe('Draft answers to clients', ({ name }) => {
  let mail;
  before(async () => (mail = await startMail(null)));
  after(() => mail.close());

  /** A client's mail has arrived, and Waybill has not seen it yet. */
  async function setUp(t) {
    const { user, password, caFile } = mail;
    const [mailbox, account] = [randomUUID(), { host: '127.0.0.1', user, password, ca_file: caFile }];
    await mail.imap.create({ mailbox });
    const home = await homeOf(t, name, {
      'sources.inbox': { ...account, port: mail.imapTlsPort, mailbox },
      'destinations.answer': { ...account, port: mail.smtpStarttlsPort },
    });
    const id = `<${mailbox}@example.com>`;
    await mail.deliver({ mailbox, from: 'Client <client@example.com>', subject: 'the offer', headers: { 'Message-ID': id } });
    const replies = async () => (await mail.smtp.received()).filter(({ headers }) => headers['in-reply-to'] === id);
    return { home, mailbox, replies };
  }

  async function heldDraft(home) {
    const held = await home.json('approve');
    assert.deepEqual(held.map(({ recipient, text }) => [recipient, text]), [['client@example.com', 'Thank you for your mail about the offer.']]);
    return held[0].id;
  }

  async function assertAnswered(home, replies) {
    assert.deepEqual((await replies()).map(({ to, subject, text }) => [to, subject, text]), [[['client@example.com'], 'Re: the offer', 'Edited\n']]);
    assert.deepEqual((await states(home)).filter((state) => state !== 'answer dropped'), ['agent delivered', 'answer delivered']);
  }

  test('the edited draft goes out in the thread, and a newsletter costs no run', async (t) => {
    const { home, mailbox, replies } = await setUp(t);
    assert.doesNotMatch((await home.ok('check')).stdout, /warning/i);
    await mail.deliver({ mailbox, from: 'news@example.com', headers: { 'List-Id': '<news.example.com>' } });
    await home.run('run', '--once');
    assert.deepEqual([await replies(), home.lines('runs')], [[], ['run']]);
    await home.ok('approve', await heldDraft(home), '--text', '-', { input: 'Edited\n' });
    await assertAnswered(home, replies);
  });

  test('a kill while it drafts loses no mail, and sends nothing', (t) =>
    killAtEachPoint(t, async (killable) => {
      const { home, replies } = await setUp(t);
      await killable(home, 'run', '--once');
      await recover(home, replies);
      await heldDraft(home);
      assert.deepEqual(await replies(), []);
    }));

  test('a kill while it is approved and sent gives the client the edited text once', (t) =>
    killAtEachPoint(t, async (killable) => {
      const { home, replies } = await setUp(t);
      await home.run('run', '--once');
      const approval = ['approve', await heldDraft(home), '--text', 'Edited'];
      await killable(home, ...approval);
      await recover(home, replies);
      if ((await states(home)).includes('answer approval')) await home.ok(...approval);
      await assertAnswered(home, replies);
      assert.deepEqual(home.lines('runs'), ['run']);
    }));
});

describe('Ask an agent about a photo', ({ name }) => {
  async function setUp(t) {
    const bot = await mockBot(t);
    const account = { token: TOKEN, api_url: bot.url };
    const home = await homeOf(t, name, { 'sources.bot': { ...account, allow: ['42'] }, 'destinations.answer': account });
    bot.write({ caption: 'Which plant?', photo: [{ file_id: 'small' }, { file_id: 'large', file_size: PHOTO.length }] });
    return { home, bot };
  }

  async function assertAnswered(home, bot) {
    const answer = `You asked: Which plant? The photo has ${PHOTO.length} bytes.`;
    assert.deepEqual(bot.posts.map((post) => [post.chat_id, post.reply_parameters.message_id, post.text]), [['42', 100, answer]]);
    assert.deepEqual(readdirSync(home.path('Pictures/Asked')), ['photo.jpg']);
    assert.deepEqual(readFileSync(home.path('Pictures/Asked/photo.jpg')), PHOTO);
    assert.deepEqual((await states(home)).sort(), ['agent delivered', 'answer delivered', 'photos delivered']);
  }

  test('the answer returns to the chat, and the photo is saved', async (t) => {
    const { home, bot } = await setUp(t);
    assert.doesNotMatch((await home.ok('check')).stdout, /warning/i);
    await home.ok('run', '--once');
    await assertAnswered(home, bot);

    bot.write({ text: 'And without a photo?' });
    await home.ok('run', '--once');
    assert.equal(bot.posts[1].text, 'You asked: And without a photo? The photo has 0 bytes.');
  });

  test('a kill at any point loses nothing, and the answer arrives once', (t) =>
    killAtEachPoint(t, async (killable) => {
      const { home, bot } = await setUp(t);
      await killable(home, 'run', '--once');
      await recover(home, () => bot.posts);
      await assertAnswered(home, bot);
    }));
});
