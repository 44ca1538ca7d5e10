import assert from 'node:assert/strict';
import { cpSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createHome, destination, feedOf, log, mockHttp, outbox, root, rule, services, source, until } from '../support/index.js';

test('the first start writes a configuration that delivers with no account', async (t) => {
  const home = createHome(t);
  await home.ok('send', '--to', 'log', 'Hello');
  assert.deepEqual(home.lines('delivered.txt'), ['Hello']);
  assert.equal((await home.run('status')).code, 1);
  const hub = await home.start();
  home.append('outbox.jsonl', { to: 'log', text: 'Line' });
  await until(() => home.lines('delivered.txt').length === 2);
  const { running, components } = await home.json('status');
  const system = components.filter(({ kind }) => kind === 'system').map(({ name, state }) => `${name} ${state}`);
  assert.deepEqual([running, system], [true, ['items running', 'queue running', 'config running', 'audit running', 'notifications disabled']]);
  assert.equal((await home.run('run')).code, 2);
  assert.equal((await hub.stop()).code, 0);
});

for (const withHub of [false, true]) {
  test(`a refusal is explained, retried and dismissed ${withHub ? 'through a hub' : 'with no hub'}`, async (t) => {
    const discord = await mockHttp(t, { status: 403, json: { message: 'Missing Access', code: 50001 } });
    const home = createHome(t, destination('team', services.discord.keys(discord.url)));
    if (withHub) await home.start();
    for (const text of ['one', 'two', 'three']) {
      const { code, stdout, stderr } = await home.run('send', '--to', 'team', text);
      assert.equal(code, 1);
      assert.match(stdout + stderr, /Missing Access/);
    }
    const [dead, ...others] = await home.json('dead');
    assert.deepEqual([dead.text, dead.retryable, dead.needs_human, dead.attempts, dead.next_attempt, others], ['one', false, true, 1, null, []]);
    assert.match((await home.ok('why', dead.item)).stdout, /Missing Access/);
    await home.ok('dismiss', (await home.json('jobs', '--limit', '1'))[0].id);

    discord.reply = services.discord.accepted;
    await home.ok('retry', dead.id);
    await until(async () => (await home.json('audit')).jobs.delivered === 2);
    assert.deepEqual(discord.requests.map(({ json }) => json.content), ['one', 'one', 'two']);
    assert.deepEqual((await home.json('audit')).jobs, { delivered: 2, dismissed: 1 });
  });
}

test('bad usage exits 2 and names the cause', async (t) => {
  const home = createHome(t, outbox() + log);
  for (const args of [['send', '--to', 'nowhere', 'x'], ['retry', '--to', 'nowhere'], ['items', '--source', 'nowhere'], ['why', 'nowhere'], ['allow', 'nowhere', 'x']]) {
    const { code, stderr } = await home.run(...args);
    assert.deepEqual([args, code, stderr.includes('nowhere')], [args, 2, true]);
  }
});

test('pause holds a sent message, and resume delivers it', async (t) => {
  const home = createHome(t, log);
  await home.start();
  await home.ok('pause');
  const { code, stdout, stderr } = await home.run('send', '--to', 'log', 'held');
  assert.equal(code, 1);
  assert.match(stdout + stderr, /paused/);
  await home.ok('resume');
  await until(() => home.lines('log.txt').length === 1);
});

test('with the queue down, items are listed and the audit fails', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  mkdirSync(home.path('queue.db'));
  home.append('outbox.jsonl', { text: 'saved' });
  assert.equal((await home.run('run', '--once')).code, 1);
  assert.deepEqual((await home.json('items')).map(({ text, state }) => [text, state]), [['saved', 'held']]);
  const { held, unaccounted } = await home.json('audit');
  assert.deepEqual([held, unaccounted, (await home.run('audit')).code], [1, null, 1]);
  assert.match((await home.json('status')).summary, /items saved, automations held/);
});

test('a broken line and a page in place of a feed name their cause, and the rest keeps running', async (t) => {
  const site = await mockHttp(t, { headers: { 'content-type': 'text/html' }, body: '<html><body>Sign in</body></html>' });
  const home = createHome(t, outbox() + source('blog', { type: 'feed', url: site.url }) + log + rule('relay', 'log'));
  home.write('outbox.jsonl', '{"text": broken}\n{"text": "whole"}\n{"text": "ha');
  const { code, stdout } = await home.run('run', '--once');
  assert.equal(code, 1);
  assert.match(stdout, /JSON/);
  assert.match(stdout, /HTML|web page/);
  assert.match(stdout, /line 3 waits for its newline/);
  home.append('outbox.jsonl', 'lf"}');
  await home.run('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['whole', 'half']);
});

test('item text cannot put escape codes on a terminal', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  const codes = '\x1b]0;title\x07\x9b2J';
  home.append('outbox.jsonl', { from: codes, title: codes, text: codes }, { to: codes, text: 'x' });
  await home.run('run', '--once');
  const [, { id }] = await home.json('items');
  for (const args of [['items'], ['items', '--json'], ['jobs'], ['why', id], ['preview'], ['status']]) {
    const { stdout } = await home.run(...args);
    assert.ok(stdout && !['\x1b', '\x07', '\x9b'].some((code) => stdout.includes(code)), `${args}`);
  }
});

test('import adds each feed of an OPML file once', async (t) => {
  const [site, home] = [await mockHttp(t, feedOf('Old')), createHome(t, `# Mine\n${log}`)];
  const outline = (name) => `<outline text="${name} &amp; more" xmlUrl="${site.url}/${name}"/>`;
  home.write('feeds.opml', `\ufeff<opml version="2.0">\r\n<body><outline text="Group">${outline('a')}</outline>${outline('b')}</body></opml>`);
  await home.ok('import', home.path('feeds.opml'));
  await home.ok('import', home.path('feeds.opml'));
  await home.ok('run', '--once');
  assert.deepEqual([(await home.json('audit')).baseline, home.read('waybill.toml').includes('# Mine')], [2, true]);
});

test('a backup made under load is a whole home, for the user alone', async (t) => {
  const [home, copy] = [createHome(t, outbox() + log + rule('relay', 'log')), createHome(t)];
  await home.start();
  home.append('outbox.jsonl', Array.from({ length: 3000 }, (_, index) => ({ text: `${index}` })));
  await until(() => home.lines('log.txt').length > 0, 'the first delivery', { every: 2 });
  await home.ok('backup', copy.dir);
  const { items, unaccounted } = await copy.json('audit');
  assert.ok(items > 0 && unaccounted === 0);
  for (const each of [home, copy]) {
    for (const store of ['items.db', 'queue.db']) assert.equal(statSync(each.path(store)).mode & 0o077, 0);
  }
});

test('a home written with format 1 opens whole and goes on', async (t) => {
  const home = createHome(t);
  cpSync(join(root, 'tests', 'fixtures', 'home-1'), home.dir, { recursive: true });
  const { items, dropped, unmatched, queued, unaccounted, jobs } = await home.json('audit');
  assert.deepEqual([items, dropped, unmatched, queued, unaccounted, jobs], [6, 2, 1, 3, 0, { delivered: 1, refused: 1, blocked: 1 }]);
  home.write('script', '#!/bin/sh\n', { mode: 0o755 });
  await home.ok('retry', '--all');
  await home.ok('allow', 'relay', 'stranger@example.net', '--replay');
  await home.run('run', '--once');
  assert.deepEqual([(await home.json('audit')).jobs, home.lines('log.txt')], [{ delivered: 4 }, ['from a stranger']]);
});

test('a line may name its destination in any letter case', async (t) => {
  const home = createHome(t, outbox() + log);
  home.append('outbox.jsonl', { to: ' LOG ', text: 'Line' });
  await home.ok('run', '--once');
  assert.deepEqual((await home.json('jobs')).map((job) => [job.destination, job.state]), [['log', 'delivered']]);
});
