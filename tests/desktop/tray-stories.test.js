// The two failures that Waybill exists to prevent, as a person at the desktop meets them.

import assert from 'node:assert/strict';
import { mkdirSync, rmdirSync } from 'node:fs';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { accepted, discordRelay, missingAccess } from '../support/desktop/relay.js';
import { feedOf, mockHttp, until } from '../support/index.js';

const states = (rows) => rows.map(({ state }) => state);

test('while the queue cannot be opened items are saved, and afterwards each allowed one is delivered once', async (t) => {
  const desktop = await createDesktop(t);
  const { tray } = desktop;
  const [feed, hook] = [await mockHttp(t, feedOf('Old post')), await mockHttp(t)];
  const home = desktop.createHome(`
    [sources.relay]
    type = "outbox"
    path = "outbox.jsonl"
    allow = ["kept@example.org", "removed@example.org"]

    [sources.blog]
    type = "feed"
    url = "${feed.url}"
    every = "1s"

    [destinations.hook]
    type = "webhook"
    url = "${hook.url}"

    [[rules]]
    name = "Everything"
    from = ["relay", "blog"]
    to = "hook"
    text = "{{ title or text }}"
  `);
  home.write('outbox.jsonl', '');
  mkdirSync(home.path('queue.db'));
  const window = await desktop.openWindow(home);
  await until(async () => (await home.json('audit')).baseline === 1, 'the first sync');

  feed.reply = feedOf('New post', 'Old post');
  home.append('outbox.jsonl', { from: 'kept@example.org', text: 'kept' }, { from: 'removed@example.org', text: 'removed' });
  await until(async () => (await home.json('audit')).held === 3, 'three held items');
  await until(() => tray.labels[0].includes('items saved, automations held'), () => tray.text);
  assert.match(tray.tooltip, /items saved, automations held/);
  assert.match(tray.text, /queue/);
  assert.equal((await home.component('blog')).state, 'degraded');
  await window.shows(/items saved, automations held/i);
  await window.screenshot('queue-down');
  const troubled = tray.icon;

  await window.click('//nav//button[contains(., "Allowlists")]');
  await window.click('[aria-label="Remove removed@example.org"]');
  await window.click('//dialog//button[normalize-space() = "Remove"]');
  await until(() => !home.read('waybill.toml').includes('removed@'), 'the sender to be removed');
  assert.equal(hook.requests.length, 0);

  rmdirSync(home.path('queue.db'));
  await until(async () => states(await home.json('jobs')).join() === 'delivered,delivered', 'two deliveries');
  assert.deepEqual(hook.requests.map(({ json }) => json.text).sort(), ['New post', 'kept']);
  const removed = (await home.json('items')).find(({ sender }) => sender === 'removed@example.org');
  assert.deepEqual([removed.state, removed.reason], ['dropped', 'not_allowed']);
  const { held, queued, unaccounted } = await home.json('audit');
  assert.deepEqual({ held, queued, unaccounted }, { held: 0, queued: 2, unaccounted: 0 });
  await until(() => tray.icon !== troubled && !tray.text.includes('held'), () => tray.text);
  await window.shows('removed@example.org');
  await window.screenshot('queue-back');
});

test('a refusal is one request and one notification, survives a restart, and one Retry delivers all in order', async (t) => {
  const desktop = await createDesktop(t);
  const { tray, notifications } = desktop;
  const { discord, home, relay, delivered } = await discordRelay(t, desktop, missingAccess);
  const app = await desktop.startApp(home);
  await tray.shows(/Quit/);
  const fine = tray.icon;

  const lines = Array.from({ length: 20 }, (_, index) => `line ${index}`);
  relay(...lines);
  await tray.shows(/Missing Access.*Retry 20 messages to team/);
  await notifications.appear();
  assert.notEqual(tray.icon, fine);
  const [{ remedy }] = await home.json('dead');
  assert.ok(tray.text.includes(remedy), tray.text);

  const sent = await home.run('send', '--to', 'team', 'one more');
  assert.equal(sent.code, 1);
  assert.match(sent.stdout + sent.stderr, /Missing Access/);

  assert.equal((await app.stop()).code, 0);
  const before = await home.json('jobs', '--limit', '0');
  assert.deepEqual(states(before), [...Array(20).fill('blocked'), 'refused']);
  await desktop.startApp(home);
  await tray.shows(/Retry 21 messages to team/);
  assert.deepEqual(await home.json('jobs', '--limit', '0'), before);
  assert.equal(discord.requests.length, 1);

  discord.reply = accepted;
  await tray.click(/Retry 21 messages to team/);
  await until(async () => (await home.json('audit')).jobs.delivered === 21, 'every delivery');
  assert.deepEqual(delivered(), [...lines, 'one more']);
  await until(() => tray.icon === fine && !tray.text.includes('Retry'), () => tray.text);
  const history = await notifications.history();
  assert.equal(history.length, 1);
  assert.match(`${history[0].title} ${history[0].body}`, /team/);
});

test('a rate limit waits as told and bothers nobody', async (t) => {
  const desktop = await createDesktop(t);
  const { discord, home, relay, delivered } = await discordRelay(t, desktop, accepted);
  discord.script.push({ status: 429, json: { message: 'You are being rate limited.', retry_after: 2 } });
  await desktop.startApp(home);

  relay('first', 'second');
  await until(() => delivered().length === 2);
  assert.deepEqual(delivered(), ['first', 'second']);
  assert.ok(discord.requests[1].at - discord.requests[0].at >= 2000);
  assert.deepEqual(await desktop.notifications.history(), []);
});
