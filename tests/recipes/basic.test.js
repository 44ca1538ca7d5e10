// Recipes of the manual, as they are written there.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { chatDatabase, createHome, feedOf, mockHttp } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { example, recipe } from '../support/recipes.js';
import { startSynapse } from '../support/synapse.js';

const account = ({ user, password, caFile }, port, security) => ({ host: '127.0.0.1', port, security, user, password, ca_file: caFile });

test('File invoices by year', async (t) => {
  const mail = await startMail(t);
  await mail.imap.create({ mailbox: 'Archive' });
  const home = createHome(t, recipe(t.name, { 'sources.inbox': account(mail, mail.imapTlsPort, 'tls') }));
  home.env.HOME = home.dir;
  await home.ok('run', '--once');
  const attachments = [{ name: 'invoice.pdf', type: 'application/pdf', content: '%PDF' }, { name: 'logo.png', content: 'x' }];
  const headers = { Date: 'Tue, 01 Jul 2025 12:00:00 +0000' };
  await mail.deliver({ from: 'billing@example.com', subject: 'Invoice', attachments, headers });
  await mail.deliver({ from: 'billing@example.com', subject: 'News' });
  await mail.deliver({ from: 'stranger@example.net', subject: 'Forged', attachments, headers });
  await home.ok('run', '--once');

  assert.deepEqual([home.read('Invoices/2025/invoice.pdf'), home.exists('Invoices/2025/logo.png')], ['%PDF', false]);
  const subjects = async (mailbox) => (await mail.imap.messages({ mailbox })).map(({ subject }) => subject);
  assert.deepEqual([await subjects('Archive'), await subjects('INBOX')], [['Invoice'], ['News', 'Forged']]);
});

test('Summarise a feed into Matrix', async (t) => {
  const [synapse, site] = [await startSynapse(t), await mockHttp(t, feedOf('Old'))];
  const [bot, reader] = [await synapse.user('bot'), await synapse.user('reader')];
  const room = await reader.createRoom();
  const changes = { 'sources.blog': { url: site.url }, 'destinations.room': { homeserver: synapse.url, token: bot.token, room } };
  const home = createHome(t, recipe(t.name, changes));
  home.write('summarise', `${example(t.name, 'python')}open("runs", "a").write("run\\n")\n`, { mode: 0o755 });
  await home.ok('run', '--once');
  site.reply = feedOf('New', 'Old');
  await home.run('run', '--once');
  const [{ state, remedy }] = await home.json('dead');
  assert.equal(state, 'refused');
  assert.match(remedy, /join/i);

  await bot.join(room);
  await home.ok('retry', '--to', 'room');
  assert.deepEqual((await reader.messages(room)).map(({ content }) => content.body), ['New: New. https://example.org/New']);
  assert.deepEqual(home.lines('runs'), ['run']);
});

test('Mail a morning digest', async (t) => {
  const [mail, names] = [await startMail(t), ['news', 'releases', 'essays']];
  let titles = () => ['Old'];
  const site = await mockHttp(t, ({ path }) => feedOf(...titles(path.slice(1))));
  const feeds = Object.fromEntries(names.map((name) => [`sources.${name}`, { url: `${site.url}/${name}` }]));
  const home = createHome(t, recipe(t.name, { ...feeds, 'destinations.me': account(mail, mail.smtpStarttlsPort, 'starttls') }));
  await home.ok('run', '--once');
  titles = (name) => [`New in ${name}`, 'Old'];
  await home.run('run', '--once');
  const gathered = await home.json('jobs');
  assert.deepEqual(gathered.map(({ next_attempt }) => new Date(next_attempt).getHours()), [7, 7, 7]);

  // The morning has passed while Waybill was off.
  home.sql('queue.db', 'UPDATE jobs SET due = due - 86400000', { write: true });
  await home.ok('run', '--once');
  const [digest, ...others] = await mail.smtp.received();
  assert.deepEqual([names.filter((name) => digest.text.includes(`New in ${name} (${name})`)), others], [names, []]);
  assert.equal((await home.json('why', gathered[0].item)).jobs[0].digest, (await home.json('jobs'))[0].id);
});

test('Run a script by text message', async (t) => {
  const home = createHome(t, recipe(t.name, { 'sources.texts': { path: 'chat.db' } }));
  home.write('backup', '#!/bin/sh\necho run >> runs\n', { mode: 0o755 });
  const receive = chatDatabase(home.path('chat.db'));
  await home.ok('run', '--once');
  receive('+12025550100', ' Backup ');
  receive('+12025550199', 'backup');
  await home.ok('run', '--once');
  assert.deepEqual([home.lines('runs'), (await home.json('items')).map(({ reason }) => reason)], [['run'], ['not_allowed', null]]);
});

test('Notice a dead Waybill', async (t) => {
  const [monitor, phone] = [await mockHttp(t), await mockHttp(t, { json: { id: '1' } })];
  const changes = { heartbeat: { url: `${monitor.url}/ping` }, 'destinations.phone': { url: `${phone.url}/topic` } };
  const home = createHome(t, recipe(t.name, changes));
  await home.ok('run', '--once');
  assert.deepEqual([monitor.requests.length, phone.requests.length], [1, 0]);
  home.write('queue.db', 'rubbish '.repeat(1000));
  await home.run('run', '--once');
  assert.deepEqual([monitor.requests.length, phone.requests.length], [1, 1]);
});
