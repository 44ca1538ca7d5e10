// The `notify` destination on a real session bus. GNOME removes an app's notifications when their sender leaves it.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { destination, until } from '../support/index.js';

async function setUp(t) {
  const desktop = await createDesktop(t, { tray: false });
  const monitor = desktop.spawn('dbus-monitor', ['--session', 'member=Notify']);
  await until(() => monitor.stdout.includes('NameLost'), 'the monitor to start');
  const home = desktop.createHome(destination('screen', { type: 'notify' }));
  /** Waits until this many notifications were sent, and gives each one's sender and hint. */
  const sent = async (count) => {
    await until(() => monitor.stdout.split('int32 -1').length > count, () => monitor.stdout);
    const calls = monitor.stdout.split('method call').slice(1);
    return calls.map((call) => ({ sender: call.match(/sender=(\S+)/)[1], namesApp: call.includes('desktop-entry') }));
  };
  return { desktop, home, sent };
}

test('a hub sends every notification over one connection, which stays', async (t) => {
  const { desktop, home, sent } = await setUp(t);
  await home.start();
  for (const text of ['one', 'two']) await home.ok('send', '--to', 'screen', text);
  const [first, second] = await sent(2);
  assert.deepEqual([first.namesApp, second], [true, first]);
  assert.match(await desktop.call('org.freedesktop.DBus', '/', 'org.freedesktop.DBus.NameHasOwner', first.sender), /true/);
  assert.deepEqual((await desktop.notifications.history()).map(({ body }) => body), ['one', 'two']);
});

test("a message's own title is the notification's", async (t) => {
  const { desktop, home, sent } = await setUp(t);
  await home.ok('send', '--to', 'screen', '--title', 'Front\ndoor', 'Open');
  await sent(1);
  assert.deepEqual((await desktop.notifications.history()).map(({ title, body }) => [title, body]), [['Front door', 'Open']]);
});

test('a one-shot command does not name the app', async (t) => {
  const { home, sent } = await setUp(t);
  await home.ok('send', '--to', 'screen', 'one');
  assert.equal((await sent(1))[0].namesApp, false);
});
