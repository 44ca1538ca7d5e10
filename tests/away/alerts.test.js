// `alerts` and `heartbeat`, through the real program with no desktop.

import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { answer, createHome, destination, log, mockHttp, outbox, passWith, quietNow, rule, source, until } from '../support/index.js';
import { startNtfy, withoutNtfy } from '../support/ntfy.js';
import { alerts, consequences, mockService, NO_ACCESS } from './support.js';

/** Discord refuses what the outbox gets, and `phone` takes alerts. */
async function refusing(t, phoneKeys) {
  const [team, phone] = [await mockService(t, 'team', 'discord'), await mockService(t, 'phone', 'ntfy', phoneKeys)];
  team.reply = NO_ACCESS;
  const rest = outbox() + team.toml + phone.toml + rule('relay', 'team');
  return { team, phone, rest, home: createHome(t, alerts('phone') + rest) };
}

test('a queue that cannot be opened reaches a real ntfy and stops the heartbeat, and both recover', { skip: withoutNtfy }, async (t) => {
  const [ntfy, monitor] = [await startNtfy(t, { 'visitor-request-limit-burst': 100_000 }), await mockHttp(t)];
  const top = `${alerts('phone')}heartbeat = { url = { env = "PING" }, every = "1s" }\n`;
  const config = top + outbox() + log + destination('phone', { type: 'ntfy', url: `${ntfy.url}/phone` }) + rule('relay', 'log');
  const home = createHome(t, config, { env: { PING: `${monitor.url}/ping` } });
  const told = async () => (await ntfy.messages('phone')).map(({ message }) => message);
  fs.mkdirSync(home.path('queue.db'));
  home.append('outbox.jsonl', { text: 'private words' });
  const first = await home.start();
  await until(async () => (await told()).length);
  assert.match((await told())[0], /^Waybill needs you: items saved, automations held\.\nqueue\.db cannot be opened.*\nCheck that/);
  assert.doesNotMatch((await first.stop()).stderr, /nobody will be told/);

  await home.start();
  await until(async () => (await home.json('items'))[0].state === 'held');
  assert.equal(monitor.requests.length, 0);
  fs.rmdirSync(home.path('queue.db'));
  await until(async () => (await told()).length === 2 && monitor.requests.length >= 2);
  assert.match((await told())[1], /over\.\nIt was: items saved, automations held\.\nAll automations are running/);
  assert.deepEqual([home.lines('log.txt'), monitor.requests[0].method], [['private words'], 'POST']);
  await home.ok('status');

  for (const name of ['queue.db', 'queue.db-wal', 'queue.db-shm']) fs.rmSync(home.path(name), { force: true });
  fs.mkdirSync(home.path('queue.db'));
  await until(async () => /^Waybill needs you: items saved, automations held/.test((await told())[2]));
  const beats = monitor.requests.length;
  // Only time can show that a heartbeat which was going has stopped.
  await sleep(2500);
  assert.equal(monitor.requests.length, beats);
});

test('single passes tell a problem once, again after a day, and once when it is over', async (t) => {
  const { home, team, phone } = await refusing(t);
  await passWith(home, 'one', 'two');
  await passWith(home, 'three');
  assert.equal(phone.texts().length, 1);
  assert.match(phone.texts()[0], /2 messages to team not delivered\.\nDiscord says Missing Access.*\n.*retry/);

  const { told } = JSON.parse(home.read('alerts.json'));
  told.phone.notified['refused:team'].shown -= 86_400_000;
  home.write('alerts.json', JSON.stringify({ told }));
  home.sql('queue.db', 'UPDATE jobs SET failing = failing - 86400000', { write: true });
  await home.ok('rename', 'phone', 'mobile');
  assert.match(home.read('waybill.toml'), /^alerts = \["mobile"\]/);
  await home.run('run', '--once');
  assert.match(phone.texts()[1], /^Waybill still needs you: 3 messages/);

  team.accept();
  await home.ok('retry', '--all');
  await home.ok('run', '--once');
  await home.ok('run', '--once');
  assert.deepEqual(phone.texts().slice(2).map((text) => text.split('\n')[0]), ['Waybill: a problem is over.']);
});

test('a problem is neither over nor new when its source, destination or rule is renamed', async (t) => {
  const { home, team, phone, rest } = await refusing(t);
  home.configure(alerts('phone') + rest + log + rule('relay', 'log', { name: 'Old', limit: '1/1h' }));
  home.append('outbox.jsonl', 'no JSON');
  await passWith(home, 'one', 'two');
  assert.equal(phone.texts().length, 3);
  for (const names of [['team', 'crew'], ['Old', 'New'], ['relay', 'box']]) await home.ok('rename', ...names);
  await home.run('run', '--once');
  assert.deepEqual(phone.texts().slice(3), []);

  team.accept();
  await home.ok('retry', '--all');
  await home.run('run', '--once');
  assert.match(phone.texts().slice(3).join(), /^Waybill: a problem is over\.\nIt was: 2 messages to crew not delivered/);
});

test('a problem is not over while it lasts for another cause', async (t) => {
  const [feed, phone] = [await mockHttp(t), await mockService(t, 'phone', 'ntfy')];
  const home = createHome(t, alerts('phone') + phone.toml + source('blog', { type: 'feed', url: feed.url }));
  for (const status of [401, 503, 404, 401]) {
    feed.reply = { status };
    await home.run('run', '--once');
  }
  assert.deepEqual(phone.texts().map((text) => text.split('\n')[0]), Array(2).fill('Waybill needs you: nothing new comes from blog.'));
  feed.reply = { body: '<rss version="2.0"><channel><title>Blog</title></channel></rss>' };
  await home.ok('run', '--once');
  assert.deepEqual(phone.texts().slice(2), ['Waybill: a problem is over.\nIt was: nothing new comes from blog.\nAll automations are running.']);
});

test('a destination of `alerts` whose address is corrected hears of what lasts', async (t) => {
  const { home, phone, rest } = await refusing(t);
  const fixed = await mockService(t, 'phone', 'ntfy');
  await passWith(home, 'one');
  home.configure(alerts('phone') + rest.replace(phone.toml, fixed.toml));
  await home.run('run', '--once');
  await home.run('run', '--once');
  assert.deepEqual([phone.texts().length, fixed.texts().length], [1, 1]);
  assert.match(fixed.texts()[0], /1 message to team not delivered/);
});

test('a destination that is removed while `alerts` names it is told that the edit is not applied', async (t) => {
  const { home, phone, rest } = await refusing(t);
  home.write('outbox.jsonl', '');
  await home.start();
  home.configure(alerts('phone') + rest.replace(phone.toml, ''));
  assert.match(await until(() => phone.texts()[0]), /not applied\.\n.*"phone" is not a destination.*take it out of `alerts`/);
  home.configure(rest.replace(phone.toml, ''));
  await until(() => home.ok('status'));
  assert.equal(await home.component('alerts'), undefined);
});

test('with both stores down one alert goes for each, and not again at the next pass', async (t) => {
  const { home, phone } = await refusing(t);
  for (const store of ['items.db', 'queue.db']) home.write(store, 'rubbish '.repeat(1000));
  await home.run('run', '--once');
  await home.run('run', '--once');
  assert.deepEqual(phone.texts().map((text) => text.match(/nothing is saved or sent\.\n(\S+) is damaged/)[1]), ['queue.db', 'items.db']);
});

test('an alert avoids the destination that it is about, and the status says so if there is no other', async (t) => {
  const { home, team, phone, rest } = await refusing(t);
  home.configure(alerts('team') + rest);
  assert.match((await passWith(home, 'one')).stdout, /no alert tells of the problem with team/i);
  home.configure(alerts('team', 'phone') + rest);
  assert.doesNotMatch((await home.run('run', '--once')).stdout, /no alert tells/i);
  assert.deepEqual([team.requests.length, phone.texts().length], [1, 1]);
});

test('an alert that fails is a reason, keeps the wait that is named, delays no other and causes none', async (t) => {
  const { home, phone, rest } = await refusing(t);
  const [hung, pager] = [await mockService(t, 'hung', 'webhook'), await mockService(t, 'pager', 'webhook')];
  hung.reply = 'hang';
  phone.reply = { status: 429, headers: { 'retry-after': '3' }, body: '' };
  home.configure(alerts('hung', 'phone', 'pager') + rest + hung.toml + pager.toml);
  await home.start();
  home.append('outbox.jsonl', { text: 'one' });
  await until(async () => (await consequences(home)).includes('an alert to phone was not sent'));
  phone.accept();
  await until(async () => phone.texts().length && (await home.component('alerts')).state === 'running');
  assert.ok(phone.requests[1].at - phone.requests[0].at > 2900);
  assert.deepEqual([phone.texts().length, pager.texts().length], [1, 1]);
});

test('alerts wait for quiet hours, and go while paused and under an invalid edit', async (t) => {
  const { home, phone, rest } = await refusing(t, { quiet: quietNow() });
  await passWith(home, 'one');
  assert.equal(phone.requests.length, 0);
  home.configure(alerts('phone') + rest.replace(/^quiet = .*$/m, ''));
  await home.ok('pause');
  await home.start();
  home.configure('alerts = [');
  await until(() => phone.texts().length === 2);
  assert.match(phone.texts().toSorted().join(), /1 message to team not delivered.*changes to the configuration are not applied/s);
});

test("an alert quotes nothing that a command, a service, a template or a folder's path took from an item", async (t) => {
  const [hook, phone] = [await mockService(t, 'hook', 'webhook'), await mockService(t, 'phone', 'ntfy')];
  hook.reply = ({ json }) => ({ status: 400, body: json.text });
  const failing = answer('script', '(console.error(text), process.exit(1))');
  const filing = source('scans', { type: 'folder', path: 'in', settle: '0s', backfill: true }) + destination('shelf', { type: 'folder', path: 'shelf/{{ title }}' });
  const rules = rule('relay', ['hook', 'script']) + rule('relay', 'log', { when: 'text | int > 1' }) + rule('scans', 'shelf');
  const home = createHome(t, alerts('phone') + outbox() + log + hook.toml + phone.toml + failing + filing + rules);
  home.write('in/swordfish', 'a scan');
  home.write('shelf/swordfish', 'in the way');
  home.append('outbox.jsonl', 'swordfish, and no JSON');
  await passWith(home, 'swordfish');
  assert.match(JSON.stringify(await home.json('status')), /swordfish/);
  for (const name of ['hook', 'script', 'shelf']) assert.match(phone.texts().join(), new RegExp(`to ${name} not delivered`));
  assert.doesNotMatch(JSON.stringify(phone.requests.map(({ headers, body }) => [headers, body])) + home.read('alerts.json'), /swordfish/);
});

test('each message that waits for approval is shown, ten at a time, but not where it would go', async (t) => {
  const [team, phone, monitor] = [await mockService(t, 'team', 'webhook'), await mockService(t, 'phone', 'ntfy'), await mockHttp(t)];
  const top = `${alerts('phone', 'team')}heartbeat = { url = "${monitor.url}" }\n`;
  const home = createHome(t, top + outbox() + team.toml + phone.toml + rule('relay', 'team', { approve: true }));
  const shown = () => phone.texts().flatMap((text) => text.match(/^> (.*)/m)?.[1] ?? []);
  const drafts = Array.from({ length: 12 }, (_, index) => `draft ${index}`);
  await passWith(home, drafts[0]);
  const [{ id }] = await home.json('jobs');
  assert.match(phone.texts()[0], new RegExp(`a message to team waits.*> draft 0.*waybill approve ${id}`, 's'));
  await passWith(home, ...drafts.slice(1));
  assert.deepEqual([shown(), phone.texts().length, monitor.requests.length], [drafts.slice(0, 10), 11, 2]);
  assert.doesNotMatch(team.texts().join(), /draft/);
  await home.ok('dismiss', id);
  await home.run('run', '--once');
  assert.deepEqual(shown(), drafts.slice(0, 11));
});

test('an alert that a source reads back fires no rule', async (t) => {
  const { home, phone, rest } = await refusing(t);
  home.configure(alerts('phone') + rest + source('echo', { type: 'outbox', path: 'echo.jsonl' }) + log + rule('echo', 'log'));
  home.write('echo.jsonl', '');
  await passWith(home, 'one');
  home.append('echo.jsonl', { text: `*${phone.texts()[0]}*\n-- a footer` }, { text: `Have you seen this? ${phone.texts()[0].split('\n')[0]}` });
  await home.run('run', '--once');
  const [question, echo] = await home.json('items', '--source', 'echo');
  assert.deepEqual([question.state, echo.state, home.lines('log.txt').length], ['queued', 'baseline', 1]);
  assert.match(echo.detail, /alerts run no rule/);
});

test('a heartbeat that fails is a reason and goes on, and a pause stops it', async (t) => {
  const monitor = await mockHttp(t, ({ path }) => ({ status: 404, body: `no ${path}` }));
  const home = createHome(t, `heartbeat = { url = { env = "PING" }, every = "1s" }\n`, { env: { PING: `${monitor.url}/5f0c2b7e9d314a68b1c4` } });
  const hub = await home.start();
  assert.match(hub.stderr, /nobody will be told.*alerts = /);
  await until(() => monitor.requests.length >= 3);
  const { reasons } = await home.component('heartbeat');
  assert.match(reasons[0].cause, /404/);
  assert.doesNotMatch(JSON.stringify(reasons) + home.read('waybill.log'), /5f0c2b7e9d314a68b1c4/);
  monitor.reply = { body: 'OK' };
  await until(() => home.ok('status'));
  await home.ok('pause');
  await hub.stop();
  const count = monitor.requests.length;
  await home.run('run', '--once');
  assert.equal(monitor.requests.length, count);
});

test('check refuses what cannot take alerts, beat or steer', async (t) => {
  const home = createHome(t);
  const telegram = { type: 'telegram', token: '1:x', api_url: 'http://127.0.0.1:9' };
  for (const [config, error] of [
    [alerts('nobody'), /line 1: alerts: "nobody" is not a destination/],
    [alerts('it') + destination('it', { type: 'folder', path: 'x' }), /cannot take alerts/],
    [alerts('it') + destination('it', { type: 'mailbox', move_to: 'x' }), /cannot take alerts/],
    [alerts('it') + destination('it', { ...telegram, reply: true }), /no sender to answer/],
    [alerts('it') + outbox() + destination('it', { type: 'file', path: 'outbox.jsonl' }), /would fire rules/],
    [log + alerts('log'), /belongs at the top/],
    ['heartbeat = { every = "5m" }', /`url` is missing/],
    ['heartbeat = { url = "example.org" }', /`url` of heartbeat.*https/],
    ['heartbeat = { url = "http://127.0.0.1:9", every = "0s" }', /1s or more/],
    [source('bot', { ...telegram, control: ['*'] }), /would let anybody steer/],
    [source('bot', { ...telegram, control: ['@pat'] }), /numeric id/],
    [source('bot', { type: 'matrix', homeserver: 'http://127.0.0.1:9', token: 'x', control: ['@example.org'] }), /whole id/],
    [outbox({ control: ['42'] }), /unknown key/],
  ]) {
    home.configure(config);
    const { code, stderr } = await home.run('check');
    assert.match(`${code} ${stderr}`, new RegExp(`^2 .*${error.source}`, 's'));
  }
});
