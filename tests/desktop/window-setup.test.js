import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { test } from 'node:test';

import { mockHttp, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { discord, feed, file, openApp, outbox } from './window-support.js';

test('the first run leads from a feed address to a notification', async (t) => {
  const site = await mockHttp(t, { status: 404, body: 'No such page' });
  const { desktop, home, window, user } = await openApp(t);
  await window.shows('Welcome to Waybill');
  for (const isWanted of [true, false]) {
    if (!isWanted) await user.tick('Start Waybill at login');
    await user.press('starting with a source');
    await window.shows('Where items come from');
    assert.deepEqual(await window.invoke('autostart'), { reply: isWanted });
    await user.go('Get started');
  }
  const written = home.read('waybill.toml');

  await user.open('Hear of each new post');
  await user.fill('Address', `${site.url}/feed.xml`);
  await user.press('Test and start');
  await window.shows('404');
  assert.equal(home.read('waybill.toml'), written);

  site.reply = feed(['Newest post', 'Older post', 'Oldest post']);
  await user.press('Test and start');
  await user.press('Run it on this item');
  await window.shows('Delivered');
  await window.screenshot('first-delivery');

  const shown = await desktop.notifications.history();
  assert.equal(shown.length, 1);
  assert.match(`${shown[0].title} ${shown[0].body}`, /Newest post/);
  assert.deepEqual((await home.json('items')).map(({ state }) => state).sort(), ['baseline', 'baseline', 'queued']);
  const autostart = desktop.path('.config/autostart');
  assert.ok(existsSync(autostart) && readdirSync(autostart).length === 1);
});

test('a mail source and its rule are set up without opening a file', async (t) => {
  const mail = await startMail(t);
  await mail.deliver({ subject: 'Invoice 41' });
  await mail.deliver({ subject: 'Lunch' });
  const { home, window, user } = await openApp(t, `# My notes\n${file('log')}`, { keyring: true });

  await user.go('Sources');
  await user.press('Add source');
  await user.open('IMAP');
  await user.press('Add');
  await window.shows('Fill in');
  await user.fill('Name', 'work');
  await user.fill('Server', '127.0.0.1');
  await user.fill('User name', mail.user);
  await user.fill('Password', 'not the password');
  await user.open('More settings');
  await user.fill('Port', `${mail.imapTlsPort}`);
  await user.fill('Certificate file', mail.caFile);
  await user.press('Test');
  await window.shows(/rejected|refused/i);

  await user.fill('Password', mail.password);
  await user.press('Test');
  await window.shows('The check passed');
  await user.press('Add');
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /^# My notes\n[^]*password = \{ keyring = /);
  assert.ok(!home.read('waybill.toml').includes(mail.password));

  await user.go('Rules');
  await user.press('Add rule');
  await user.fill('Name', 'Invoices');
  await user.tick('work');
  await user.tick('log');
  await user.press('Add a condition');
  await user.fill('Value', 'invoice');
  await user.fill('Message', 'Got {{ titel }}');
  await window.shows(/Preview[^]*titel/);
  await user.fill('Message', 'Got {{ title }}');
  await window.shows('1 of the last 2 items would be sent');
  await window.shows('Got Invoice 41');
  await user.press('Save');
  await user.sheetsClosed();

  await mail.deliver({ subject: 'Dinner' });
  await mail.deliver({ subject: 'Invoice 42' });
  await until(() => home.lines('log.txt').length > 0, 'the delivery');
  assert.deepEqual(home.lines('log.txt'), ['Got Invoice 42']);
});

test('without a keyring, a secret reaches the file only by choice', async (t) => {
  const { home, window, user } = await openApp(t, discord('team', await mockHttp(t)));
  await user.go('Destinations');
  await user.open('team');
  await user.fill('Bot token', 'new-token');
  await user.press('Save');
  await window.shows('unencrypted');
  await window.screenshot('no-keyring');
  assert.match(home.read('waybill.toml'), /token = "old-token"/);

  await user.press('Keep it in the file');
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /token = "new-token"/);
});

test('a change made by hand meanwhile is never overwritten unasked', async (t) => {
  const { home, window, user } = await openApp(t, outbox('relay') + file('log'));
  await user.go('Destinations');
  await user.open('log');
  await user.fill('File', 'mine.txt');
  const byHand = outbox('relay') + file('log').replace('log.txt', 'by-hand.txt');
  home.configure(byHand);
  await user.press('Save');
  await window.shows('while you were editing');
  assert.equal(home.read('waybill.toml'), byHand);

  await user.press('Load the file’s version');
  await until(() => window.run(() => globalThis.document.querySelectorAll('dialog input')[1].value === 'by-hand.txt'), 'the reload');

  // A change to another part is no conflict, and both survive.
  await user.fill('File', 'mine.txt');
  home.configure(byHand + file('other'));
  await user.press('Save');
  await user.sheetsClosed();
  assert.equal(home.read('waybill.toml'), byHand.replace('by-hand', 'mine') + file('other'));
});

test('the allowlist takes pasted senders, lets one in, and says what a removal drops', async (t) => {
  const config = outbox('relay', 'allow = ["a@example.org"] # who may write') + file('log');
  const { home, window, user } = await openApp(t, config);
  await user.go('Allowlists');
  await user.fill('Senders to allow', 'Billing <b@example.org>, @example.net');
  await user.press('Add 2');
  await window.shows('3 entries');

  home.append('relay.jsonl', { from: 'stranger@example.com', to: 'log', text: 'Let me in' });
  await user.press('Allow and replay stranger@example.com');
  await until(() => home.lines('log.txt').includes('Let me in'), 'the replay');

  await home.ok('pause');
  home.append('relay.jsonl', ['a', 'a', 'b'].map((who) => ({ from: `${who}@example.org`, to: 'log', text: `From ${who}` })));
  await until(async () => (await home.json('items')).length === 4, 'the lines');
  await user.press('Remove a@example.org');
  await window.shows('This drops 2 ');
  await user.press('Remove');
  await user.sheetsClosed();
  await user.go('Status');
  await user.press('Resume');

  await until(() => home.lines('log.txt').length > 1, 'the delivery');
  assert.deepEqual(home.lines('log.txt'), ['Let me in', 'From b']);
  assert.match(home.read('waybill.toml'), /allow = \[\s*"b@example.org", "@example.net", "stranger@example.com"\] # who may write/);
});
