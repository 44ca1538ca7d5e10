// What mail, feeds and chats hold reaches a destination whole, and in words that say something.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { createHome, destination, log, mockHttp, outbox, rule, source, TOKEN } from '../support/index.js';
import { startMail } from '../support/mail.js';

const PDF = '%PDF-1.7 a bill';
const pdfPart = (parameters) => `Content-Type: application/pdf${parameters}\r\nContent-Transfer-Encoding: base64\r\n\r\n${btoa(PDF)}\r\n`;

test('a PDF is filed from forwarded and signed mail, and without a name', async (t) => {
  const mail = await startMail(t);
  const home = createHome(
    t,
    source('mail', `${mail.imapKeys()}\nbackfill = true`) +
      destination('bills', { type: 'folder', path: 'bills/{{ title }}', glob: '*.pdf' }) +
      rule('mail', 'bills', { when: "attachments | attachment('application/pdf')" }),
  );
  const openssl = (words, input) => execFileSync('openssl', words.split(' '), { cwd: home.dir, input, stdio: 'pipe' }).toString();
  openssl('req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem');
  const bill = pdfPart('; name=bill.pdf');
  const mails = {
    'forwarded/bill.pdf': `Content-Type: message/rfc822\r\n\r\nSubject: Bill\r\n${bill}`,
    'signed/bill.pdf': openssl('smime -sign -nodetach -signer cert.pem -inkey key.pem', bill),
    'streamed/bill.pdf': openssl('cms -sign -nodetach -stream -signer cert.pem -inkey key.pem', bill),
    'nameless/attachment.pdf': pdfPart(''),
    'encrypted/': openssl('cms -encrypt -aes128 cert.pem', bill),
  };
  for (const [path, body] of Object.entries(mails)) {
    await mail.imap.deliver({ raw: `From: shop@example.org\r\nSubject: ${path.split('/')[0]}\r\n${body}` });
  }
  await home.ok('run', '--once');

  for (const path of Object.keys(mails).slice(0, -1)) assert.equal(home.read(`bills/${path}`), PDF);
  const [{ state, attachments }] = await home.json('items');
  assert.deepEqual([state, attachments.map(({ name }) => name)], ['unmatched', ['smime.p7m']]);
});

test('an untitled post and an episode without a page say what and where they are', async (t) => {
  const episode = { id: '2', title: 'Episode 1', attachments: [{ url: 'https://example.org/1.mp3' }] };
  const post = { id: '1', url: 'https://example.org/1', content_html: '<p>The shop opens Monday</p>' };
  const site = await mockHttp(t, { json: { items: [episode, post] } });
  const home = createHome(t, source('blog', { type: 'feed', url: site.url, backfill: true }) + log + rule('blog', 'log'));
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['The shop opens Monday', post.url, 'Episode 1', 'https://example.org/1.mp3']);
});

test('telegram: a file or a sticker without a caption is named', async (t) => {
  let updates = [];
  const bot = await mockHttp(t, ({ path, json }) => {
    const waiting = updates.filter(({ update_id }) => update_id >= (json?.offset ?? 0));
    return { json: { ok: true, result: path.includes('getUpdates') ? waiting : { id: 123456, username: 'bot' } } };
  });
  const home = createHome(t, source('bot', { type: 'telegram', token: TOKEN, api_url: bot.url, allow: ['42'] }) + log + rule('bot', 'log'));
  await home.ok('run', '--once');
  const sent = { from: { id: 42 }, chat: { id: 42 }, date: Math.ceil(Date.now() / 1000) };
  const bodies = [{ photo: [{}], caption: 'The meter' }, { photo: [{}] }, { document: { file_name: 'bill.pdf' } }, { sticker: { emoji: '👍' } }];
  updates = bodies.map((body, index) => ({ update_id: index + 1, message: { message_id: index + 1, ...sent, ...body } }));
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['The meter', 'Attached: photo', 'Attached: bill.pdf', '👍']);
});

test("a step's answer loses a short secret, and keeps a word that holds it", async (t) => {
  const hook = await mockHttp(t);
  const home = createHome(
    t,
    outbox() +
      destination('hook', { type: 'webhook', url: hook.url, secret: 'prod' }) +
      destination('step', { type: 'command', run: ['printf', 'The product shipped with key=prod'] }) +
      rule('relay', 'hook', { via: 'step' }),
  );
  home.append('outbox.jsonl', { text: 'x' });
  await home.ok('run', '--once');
  const [{ text }] = await home.json('jobs', '--to', 'hook');
  assert.equal(text, 'The product shipped with key=[secret]');
});
