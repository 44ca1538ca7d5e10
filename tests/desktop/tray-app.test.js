// The menu, the notifications and the app's life, on a desktop that has everything.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { accepted, discordRelay, missingAccess } from '../support/desktop/relay.js';
import { mockHttp, until } from '../support/index.js';

test('Pause holds, Resume releases, and Quit stops the hub', async (t) => {
  const desktop = await createDesktop(t);
  const { tray } = desktop;
  const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
  const app = await desktop.startApp(home);
  await tray.shows(/Pause/);
  const fine = tray.icon;
  assert.equal(tray.labels[0], (await home.json('status')).summary);

  await tray.click(/^Pause auto/);
  await tray.shows(/Resume automations/);
  assert.notEqual(tray.icon, fine);
  relay('waits');
  await until(async () => (await home.json('items')).length === 1);
  assert.deepEqual(delivered(), []);

  await tray.click(/^Resume auto/);
  await until(() => delivered().length === 1);
  assert.equal(await desktop.windowCount(), 0);
  await tray.click(/^Quit \(stops/);
  assert.equal((await app.exited).code, 0);
  assert.equal((await home.json('status')).running, false);
});

test('a click that fails says so in the menu and in a notification', async (t) => {
  const desktop = await createDesktop(t);
  const home = desktop.createHome('[sources');
  mkdirSync(home.path('no-programs'));
  await desktop.startApp(home, { env: { PATH: home.path('no-programs') } });

  await desktop.tray.click(/^Open the configuration file/);
  await desktop.tray.shows(/Could not open the configuration: No program/);
  const told = async () => (await desktop.notifications.history()).find(({ title }) => title.startsWith('Could not open'));
  assert.match((await until(told)).body, /waybill\.toml in a text editor/);
});

test("an alert's buttons retry and open the window", async (t) => {
  const desktop = await createDesktop(t);
  const { notifications } = desktop;
  const { discord, home, relay, delivered } = await discordRelay(t, desktop, missingAccess);
  await desktop.startApp(home);
  relay('first');
  await notifications.appear();

  discord.reply = accepted;
  await notifications.press('Retry');
  await until(() => delivered().length === 1);
  await until(async () => (await home.run('status')).code === 0);
  assert.equal(await desktop.windowCount(), 0);

  await notifications.history();
  discord.reply = { status: 404, json: { message: 'Unknown Channel', code: 10003 } };
  relay('second');
  await notifications.appear();
  await notifications.press('Open');
  await until(async () => (await desktop.windowCount()) === 1);
});

test('an alert leaves the screen when its own problem is fixed elsewhere', async (t) => {
  const desktop = await createDesktop(t);
  const { notifications, tray } = desktop;
  const { discord, home, relay } = await discordRelay(t, desktop, missingAccess);
  home.configure(`${home.read('waybill.toml')}\n[destinations.script]\ntype = "command"\nrun = ["false"]\n`);
  await desktop.startApp(home);
  relay('first');
  home.append('outbox.jsonl', { to: 'script', text: 'second' });
  await notifications.appear(2);

  discord.reply = accepted;
  await tray.click(/Retry 1 message to team/);
  await until(async () => (await home.json('audit')).jobs.delivered === 1, 'the delivery');
  await until(async () => (await notifications.count()) === 1, 'only the other alert');
  await home.ok('dismiss', (await home.json('dead'))[0].id);
  await until(async () => (await notifications.count()) === 0, 'no alert');
});

test("other people's text stays text in the menu and in notifications", async (t) => {
  const desktop = await createDesktop(t);
  const words = '<b>R&D_team</b> <ann@example.org>';
  const { home, relay } = await discordRelay(t, desktop, { status: 403, json: { message: words } });
  home.configure(`${home.read('waybill.toml')}\n[destinations.me]\ntype = "notify"\n`);
  await desktop.startApp(home);

  home.append('outbox.jsonl', { to: 'me', title: words, text: `${words}\0` });
  await desktop.notifications.appear();
  const body = '&lt;b&gt;R&amp;D_team&lt;/b&gt; &lt;ann@example.org&gt;';
  assert.deepEqual(await desktop.notifications.history(), [{ title: words, body }]);
  relay('refused');
  await desktop.tray.shows(new RegExp(words));
});

test('a second launch opens the window, and another home gets an app of its own', async (t) => {
  const desktop = await createDesktop(t);
  const [home, other] = [desktop.createHome(''), desktop.createHome('')];
  await desktop.startApp(home);
  await desktop.startApp(other);
  assert.equal((await other.json('status')).running, true);

  assert.equal((await desktop.launch(home, { args: ['--hidden'] }).exited).code, 0);
  assert.equal(await desktop.windowCount(), 0);
  assert.equal((await desktop.launch(home).exited).code, 0);
  await until(async () => (await desktop.windowCount()) === 1);
});

test('the app says so when `waybill run` owns the home', async (t) => {
  const desktop = await createDesktop(t);
  const home = desktop.createHome('');
  const hub = await home.start();

  const { code, stderr } = await desktop.launch(home).exited;
  assert.equal(code, 2);
  assert.match(stderr, /already running.*waybill run/);
  assert.match((await desktop.notifications.history())[0].title, /already running/);
  assert.ok(hub.running);
});

test('closing the window leaves the automations running, and the icon brings it back', async (t) => {
  const desktop = await createDesktop(t);
  const { home, relay, delivered } = await discordRelay(t, desktop, accepted);
  await desktop.startApp(home, { args: [] });
  await desktop.closeWindow();
  await until(async () => (await desktop.windowCount()) === 0);

  relay('still running');
  await until(() => delivered().length === 1);
  await desktop.tray.activate();
  await until(async () => (await desktop.windowCount()) === 1);
});

test('the page reaches its own commands and nothing else', async (t) => {
  const desktop = await createDesktop(t);
  const site = await mockHttp(t, { body: 'elsewhere' });
  const home = desktop.createHome('');
  const window = await desktop.openWindow(home);
  assert.equal((await until(() => window.invoke('request', { request: { type: 'status' } }))).reply.running, true);

  assert.equal((await window.invoke('request', { request: { type: 'nonsense' } })).error.code, 'invalid');
  assert.equal((await window.invoke('open_link', { url: `file://${home.dir}` })).error.code, 'invalid');
  assert.match((await window.invoke('open_permissions')).error.message, /no permission pane/);
  assert.match((await window.invoke('plugin:window|close')).error, /not allowed/);
  const load = (url) => fetch(url, { mode: 'no-cors' }).then(() => 'loaded', () => 'blocked');
  assert.equal(await window.run(load, site.url), 'blocked');
  await window.run('window.open(arguments[0]); location.href = arguments[0]', site.url);

  const entry = desktop.path('.config/autostart/Waybill.desktop');
  await window.invoke('set_autostart', { enabled: true });
  assert.match(readFileSync(entry, 'utf8'), /^Exec=.*waybill-desktop --hidden$/m);
  assert.deepEqual(await window.invoke('autostart'), { reply: true });
  await window.invoke('set_autostart', { enabled: false });
  assert.ok(!existsSync(entry));

  assert.match(await window.send('GET', '/url'), /^tauri:/);
  assert.deepEqual(site.requests, []);
});
