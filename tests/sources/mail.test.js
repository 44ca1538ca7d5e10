import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, log, rule, source, until } from '../support/index.js';
import { startMail } from '../support/mail.js';

const logTitles = log + rule('inbox', 'log', { name: 'Log', text: '{{ title }}' });

test('mail that Waybill filed does not fire when it returns, even after the home has moved', async (t) => {
  const mail = await startMail(t);
  const filing = destination('archive', { type: 'mailbox', move_to: 'Archive' }) + rule('inbox', 'archive', { name: 'File' });
  const home = createHome(t, source('inbox', mail.imapKeys()) + logTitles + filing);
  await home.ok('run', '--once');
  await mail.deliver({ subject: 'Bill' });
  await home.ok('run', '--once');

  const moved = createHome(t);
  for (const name of ['waybill.toml', 'items.db', 'queue.db', 'log.txt']) cpSync(home.path(name), moved.path(name));
  await mail.imap.move({ uid: 1, mailbox: 'Archive', to: 'INBOX' });
  await mail.deliver({ subject: 'News' });
  await moved.ok('run', '--once');
  assert.deepEqual(moved.lines('log.txt'), ['Bill', 'News']);
  assert.deepEqual((await mail.imap.messages()).map(({ subject }) => subject), ['Bill']);
});

test('mail that did not pass DMARC is dropped with the sender that it claimed', async (t) => {
  const mail = await startMail(t);
  const keys = `${mail.imapKeys()}\nrequire_auth = true\nallow = ["boss@example.org"]`;
  const home = createHome(t, source('inbox', keys) + logTitles);
  await home.ok('run', '--once');
  const headers = { 'Authentication-Results': 'mx.example.test; dmarc=none action=none header.from=example.org' };
  await mail.deliver({ from: 'boss@example.org', headers });
  await home.ok('run', '--once');

  const [item] = await home.json('items');
  assert.deepEqual([item.state, item.reason, item.sender], ['dropped', 'not_allowed', null]);
  assert.match((await home.json('why', item.id)).allowlist, /claims to be from boss@example.org, but did not pass DMARC/);
  assert.notEqual((await home.run('replay', item.id)).code, 0);
  assert.deepEqual(home.lines('log.txt'), []);
});

test('a rejected password is read from its command again', async (t) => {
  const [mail, home] = [await startMail(t), createHome(t)];
  const script = `test -e ${home.path('asked')} && echo ${mail.password} || { touch ${home.path('asked')}; echo stale; }`;
  home.configure(source('inbox', mail.imapKeys(`password = { command = ["sh", "-c", "${script}"] }`)) + logTitles);
  await home.start();
  await until(async () => (await home.component('inbox')).last_success, 'a login');
  assert.equal((await home.component('inbox')).state, 'running');
});
