// Whatever part of the desktop is missing, automations run and the status shows another way.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { createDesktop } from '../support/desktop.js';
import { accepted, discordRelay, missingAccess } from '../support/desktop/relay.js';
import { until } from '../support/index.js';

const windowOpens = (desktop) => until(async () => (await desktop.windowCount()) === 1, 'the window', { every: 250 });

// Several of these wait out the app's own time limits, so they run side by side.
describe('a desktop with', { concurrency: 3 }, () => {
  test('no tray host gets the window', async (t) => {
    const desktop = await createDesktop(t, { tray: false });
    const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
    await desktop.startApp(home);

    relay('no tray');
    await until(() => delivered().length === 1);
    await windowOpens(desktop);
  });

  test('a late or restarted tray host gets the icon once it can', async (t) => {
    const desktop = await createDesktop(t, { tray: false });
    const { home, relay } = await discordRelay(t, desktop, missingAccess);
    await desktop.startApp(home);
    relay('early');
    await desktop.notifications.appear();
    await sleep(10_000);

    const first = await desktop.startTray();
    await first.shows(/Retry 1 message to team/);
    await first.host.kill();
    await (await desktop.startTray()).shows(/Retry 1 message to team/);
  });

  test('a frozen notification daemon holds up no delivery, and shows each notification once it thaws', async (t) => {
    const desktop = await createDesktop(t);
    const { daemon } = desktop.notifications;
    const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
    home.configure(`${home.read('waybill.toml')}\n[destinations.me]\ntype = "notify"\ntimeout = "4s"\n`);
    await desktop.startApp(home);

    daemon.child.kill('SIGSTOP');
    home.append('outbox.jsonl', { to: 'me', text: 'for the desktop' });
    relay('for the team');
    await until(() => delivered().length === 1);
    const [dead] = await until(async () => (await home.json('dead')).length && home.json('dead'));
    assert.equal(dead.state, 'retrying');
    assert.match(dead.error, /does not answer/);

    daemon.child.kill('SIGCONT');
    await until(async () => (await home.json('audit')).jobs.delivered === 2);
    assert.deepEqual(await desktop.notifications.history(), [{ title: 'Waybill', body: 'for the desktop' }]);
  });

  test('no notification daemon says so in the menu, and gets the alert when one starts', async (t) => {
    const desktop = await createDesktop(t, { notifications: false });
    const { home, relay } = await discordRelay(t, desktop, missingAccess);
    await desktop.startApp(home);

    relay('refused');
    await desktop.tray.shows(/No notification service is running/);
    assert.notEqual((await home.component('notifications')).state, 'running');
    assert.equal(await desktop.windowCount(), 0);

    const notifications = await desktop.startNotifications();
    await notifications.appear();
    await until(() => !desktop.tray.text.includes('No notification service'));
  });

  test('no session bus gets the window, which stays when it is closed', async (t) => {
    const desktop = await createDesktop(t, { bus: false });
    const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
    const app = await desktop.startApp(home);
    // The window is on screen a moment before the app has set it up, which no person's click can catch.
    await until(() => desktop.run('pgrep', '-P', `${app.pid}`, 'WebKitWeb').then(() => true), 'the page');
    relay('window open');
    await until(() => delivered().length === 1);
    await desktop.closeWindow();

    relay('no bus');
    await until(() => delivered().length === 2);
    assert.equal(await desktop.windowCount(), 1);
    assert.equal((await app.stop()).code, 0);
  });

  test('no display runs the hub alone, and says so', async (t) => {
    const desktop = await createDesktop(t, { bus: false });
    const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
    const app = await desktop.startApp(home, { env: { DISPLAY: undefined } });
    assert.match(app.stderr, /no display/);

    relay('no display');
    await until(() => delivered().length === 1);
    assert.equal((await home.component('notifications')).state, 'disabled');
    assert.equal((await app.stop()).code, 0);
  });
});
