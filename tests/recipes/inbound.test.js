// Recipes of the manual that begin with a request, or with another reader's feeds.

import assert from 'node:assert/strict';
import { mkdirSync, rmdirSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, feedOf, freePort, mockHttp, states, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { startNtfy, withoutNtfy } from '../support/ntfy.js';
import { example, recipe } from '../support/recipes.js';

test('Run a command from a phone shortcut', async (t) => {
  const [listen, TOKEN] = [`127.0.0.1:${await freePort()}`, 'from-the-keyring'];
  const home = createHome(t, recipe(t.name, { 'sources.phone': { listen, token: TOKEN } }));
  home.write('backup', '#!/bin/sh\necho run >> runs\n', { mode: 0o755 });
  const curl = example(t.name, 'sh').replace('127.0.0.1:8787', listen);
  const tap = async (env) => JSON.parse((await home.spawn(['-c', curl], { program: 'sh', env }).exited).stdout);
  mkdirSync(home.path('queue.db'));
  const hub = await home.start();
  const { item } = await tap({ TOKEN });
  assert.match((await tap({ TOKEN: 'a-guess' })).error, /token is wrong/);
  await hub.kill();
  assert.deepEqual((await home.json('items')).map(({ id, state }) => [id, state]), [[item, 'held']]);

  await home.start();
  rmdirSync(home.path('queue.db'));
  await until(async () => (await states(home)).join() === 'backup delivered');
  assert.deepEqual(home.lines('runs'), ['run']);
});

test('Read many feeds by folder', { skip: withoutNtfy }, async (t) => {
  const [mail, ntfy] = [await startMail(t), await startNtfy(t)];
  let titles = {};
  const site = await mockHttp(t, ({ path }) => feedOf(...(titles[path.slice(1)] ?? []), 'Old'));
  const folder = (name, ...feeds) => `<outline text="${name}">${feeds.map((feed) => `<outline text="${feed}" xmlUrl="${site.url}/${feed}"/>`).join('')}</outline>`;
  const home = createHome(t, '');
  home.write('feeds.opml', `<opml><body>${folder('Urgent', 'a', 'b')}${folder('Tech', 'b', 'c', 'd')}${folder('Culture', 'e')}</body></opml>`);
  await home.ok('import', home.path('feeds.opml'));
  const written = recipe(t.name, {
    ...Object.fromEntries(['advisories', 'compilers', 'books'].map((name) => [`sources.${name}`, { url: site.url }])),
    'destinations.phone': { url: `${ntfy.url}/feeds` },
    'destinations.me': { host: '127.0.0.1', port: mail.smtpStarttlsPort, security: 'starttls', user: mail.user, password: mail.password, ca_file: mail.caFile },
  });
  home.configure(`${home.read('waybill.toml')}\n${written.slice(written.indexOf('[destinations.'))}`);
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().slice(0, 10);
  const clock = { LD_PRELOAD: '/usr/$LIB/faketime/libfaketimeMT.so.1', FAKETIME_DONT_FAKE_MONOTONIC: '1', TZ: 'UTC' };
  const passAt = (time) => home.run('run', '--once', { env: { ...clock, FAKETIME: `@${tomorrow} ${time}:00` } });
  const pushed = async () => (await ntfy.messages('feeds')).map(({ message }) => message.split(' ')[0]);
  await passAt('01:00');

  titles = { a: ['Flaw'], b: ['Flaw', 'Patch'], c: ['Q&A <live>'], d: ['Shared', 'Flaw'], e: ['Shared'] };
  await passAt('03:00');
  assert.deepEqual([await pushed(), await mail.smtp.received()], [[], []]);
  await passAt('07:01');
  assert.deepEqual((await pushed()).sort(), ['Flaw', 'Patch']);
  const [{ subject, html }, ...others] = await mail.smtp.received();
  const linked = [...html.matchAll(/">(.*?)<\/a>/g)].map(([, title]) => title).sort();
  assert.deepEqual([subject, linked, others], ['New in your feeds: 2', ['Q&amp;A &lt;live&gt;', 'Shared'], []]);

  titles.a.unshift('Noon');
  titles.e.unshift('Tomorrow');
  await passAt('12:00');
  assert.deepEqual([(await pushed()).at(-1), (await mail.smtp.received()).length], ['Noon', 1]);

  // The digest has only gathered the first of these, and has sent the second.
  titles.a.unshift('Tomorrow', 'Shared');
  await passAt('13:00');
  assert.deepEqual((await pushed()).slice(2), ['Noon', 'Tomorrow']);
  const [entry] = home.sql('queue.db', "SELECT stage, note FROM jobs WHERE role = 'digest_entry' ORDER BY seq DESC");
  assert.match(`${entry.stage}: ${entry.note}`, /^dismissed: The rule "At once" took the item i\w+/);
  assert.deepEqual(home.sql('queue.db', 'SELECT seq FROM jobs WHERE finished IS NULL'), []);
  await home.ok('audit');
});
