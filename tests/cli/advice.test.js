import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';

import { binary, createHome, destination, feedOf, log, mockHttp, outbox, rule, source, until } from '../support/index.js';

const suggestions = async (home) => [...(await home.run('status')).stdout.matchAll(/^ {4}(?:Command|Or) +(.*)$/gm)].map(([, command]) => command);

/** Runs a command as a person who pastes it into a shell does. */
async function paste(home, command) {
  const { code, stdout, stderr } = await home.spawn(['-c', command], { program: 'sh', env: { PATH: `${dirname(binary())}:${process.env.PATH}` } }).exited;
  assert.equal(code, 0, `${command}\n${stdout}${stderr}`);
}

/** Tries every suggestion that only lists, and then the first, which must end the problem. */
async function follow(home) {
  const [first, ...others] = await suggestions(home);
  for (const command of [...others.filter((each) => /^waybill (items|jobs|dead)/.test(each)), first]) await paste(home, command);
  assert.deepEqual((await home.json('status')).problems, []);
  return first;
}

test('messages to a destination that is gone or disabled can be dismissed, whatever its name', async (t) => {
  for (const [name, config] of [['team', ''], ["-it's $HOME", ''], ['team', destination('team', { type: 'file', path: 'x', enabled: false })]]) {
    const home = createHome(t, outbox() + config);
    home.append('outbox.jsonl', { to: name, text: 'one' }, { to: name, text: 'two' });
    const { stdout } = await home.run('run', '--once');
    assert.ok(stdout.includes(`! ${name} is`), stdout);
    assert.match(await follow(home), /^waybill dismiss --to/);
    assert.deepEqual((await home.json('audit')).jobs, { dismissed: 2 });
  }
});

test('a refusal that no retry can fix suggests dismissing it', async (t) => {
  const home = createHome(t, outbox() + destination('shelf', { type: 'folder', path: 'out' }) + rule('relay', 'shelf'));
  home.append('outbox.jsonl', { text: 'no file' });
  await home.run('run', '--once');
  assert.equal(await follow(home), `waybill dismiss ${(await home.json('jobs'))[0].id}`);
});

test('a failed command keeps its name, suggests a retry, and reaches the log', async (t) => {
  const home = createHome(t, destination('script', { type: 'command', run: ['false'] }));
  const { stdout } = await home.run('send', '--to', 'script', 'x');
  for (const output of [stdout, (await home.run('status')).stdout, (await home.ok('dead')).stdout, home.read('waybill.log')]) {
    assert.match(output, /false failed/);
  }
  assert.equal((await suggestions(home))[0], 'waybill retry --to script');
});

test('dismissing a blocked destination sends none of its jobs', async (t) => {
  const hook = await mockHttp(t, { status: 401, body: '' });
  const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url }));
  home.append('outbox.jsonl', Array.from({ length: 1200 }, (_, index) => ({ to: 'hook', text: `${index}` })));
  await home.run('run', '--once');
  await home.start();
  assert.equal((await home.json('dismiss', '--to', 'hook')).dismissed, 1200);
  assert.deepEqual([(await home.json('audit')).jobs, hook.requests.length], [{ dismissed: 1200 }, 1]);
  assert.equal((await home.run('dismiss', '--to', 'hok')).code, 2);
});

test('unreadable lines, and the held items of a removed source, are dismissed at once', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  home.append('outbox.jsonl', 'broken', 'broken too', { text: 'fine' });
  await home.run('run', '--once');
  assert.equal((await home.json('items', '--review')).length, 2);
  const { replayed, left, error } = await home.json('replay', '--source', 'relay');
  assert.deepEqual([replayed, left, /not valid JSON/.test(error)], [0, 2, true]);
  assert.equal(await follow(home), 'waybill dismiss --source relay');

  await home.ok('pause');
  home.append('outbox.jsonl', { text: 'held' });
  await home.run('run', '--once');
  assert.equal((await home.json('dismiss', '--source', 'relay')).dismissed, 0);
  await home.ok('resume');
  home.configure(log);
  assert.equal(await follow(home), 'waybill dismiss --source relay');
});

for (const withHub of [false, true]) {
  test(`what an edited address holds is replayed oldest first ${withHub ? 'through a hub' : 'with no hub'}`, async (t) => {
    const titles = Array.from({ length: 60 }, (_, index) => `Entry ${index}`);
    const [before, after] = [await mockHttp(t, feedOf('Old')), await mockHttp(t, feedOf(...titles))];
    const config = (url) => source('blog', { type: 'feed', url }) + log + rule('blog', 'log', { text: '{{ title }}' });
    const home = createHome(t, config(before.url));
    await home.ok('run', '--once');
    home.configure(config(after.url));
    await home.run('run', '--once');
    const waiting = await home.json('items', '--review', '--limit', '0');
    assert.equal(waiting.length, titles.length);
    if (withHub) await home.start();
    assert.equal(await follow(home), 'waybill replay --source blog');
    await until(() => home.lines('log.txt').length === titles.length);
    assert.deepEqual(home.lines('log.txt'), waiting.map(({ title }) => title).reverse());
  });
}

test('a digest that is not due fails no pass', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log', { digest: '0 0 29 2 *' }));
  home.append('outbox.jsonl', { text: 'one' }, { text: 'two' });
  assert.match((await home.ok('run', '--once')).stdout, /2 messages gathered for a digest.*-02-29/);
  assert.deepEqual((await home.json('audit')).jobs, { waiting: 2 });
});

test('a digest does not hide the undelivered messages of its items', async (t) => {
  const hook = await mockHttp(t, { status: 503, body: '' });
  const home = createHome(t, outbox() + log + destination('hook', { type: 'webhook', url: hook.url }) + rule('relay', 'log', { digest: '0 0 29 2 *' }) + rule('relay', 'hook'));
  home.append('outbox.jsonl', { text: 'one' }, { text: 'two' });
  assert.match((await home.run('run', '--once')).stdout, /left 2 messages undelivered\.\n2 messages gathered/);
});

test("the command for one of a source's problems leaves the items of another alone", async (t) => {
  const config = (when) => outbox() + log + rule('relay', 'log', { when });
  const home = createHome(t, config('text + 1 > 2'));
  home.append('outbox.jsonl', 'broken', { text: 'wanted' });
  await home.run('run', '--once');
  const commands = (await suggestions(home)).filter((each) => each.includes('dismiss')).sort();
  assert.deepEqual(commands, ['waybill dismiss --source relay --only held', 'waybill dismiss --source relay --only unreadable']);
  await paste(home, commands[1]);
  home.configure(config('true'));
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['wanted']);
  assert.equal((await home.run('dismiss', '--to', 'log', '--only', 'held')).code, 2);
});

test('one command dismisses all refusals of one cause, and no other job', async (t) => {
  for (const count of [3, 12]) {
    const server = await mockHttp(t, { status: 503, body: '' });
    const home = createHome(t, outbox() + destination('phone', { type: 'ntfy', url: `${server.url}/topic` }) + rule('relay', 'phone', { text: '{{ title }}' }));
    home.append('outbox.jsonl', Array.from({ length: count }, () => ({ text: 'untitled' })), { text: 'titled', title: 'Wanted' });
    await home.run('run', '--once');
    await paste(home, (await suggestions(home)).find((each) => each.includes('dismiss')));
    assert.deepEqual((await home.json('audit')).jobs, { dismissed: count, retrying: 1 });
  }
});

test('a retry that gives the go-ahead after a restore says what became of the messages', async (t) => {
  for (const [program, code, state] of [['true', 0, 'delivered'], ['false', 1, 'refused']]) {
    const config = outbox() + destination('script', { type: 'command', run: [program], on_doubt: 'ask' }) + rule('relay', 'script');
    const [original, home] = [createHome(t, config), createHome(t, config)];
    await original.ok('run', '--once');
    await original.ok('backup', original.path('copy'));
    for (const store of ['items.db', 'queue.db']) copyFileSync(original.path(`copy/${store}`), home.path(store));
    home.append('outbox.jsonl', { text: 'one' });
    await home.run('run', '--once');
    assert.deepEqual(await suggestions(home), ['waybill retry --to script']);
    const retried = await home.run('retry', '--to', 'script', '--json');
    assert.deepEqual([retried.code, JSON.parse(retried.stdout).map((fate) => fate.state)], [code, [state]]);
  }
});

test('a rejected Matrix token suggests signing in first', async (t) => {
  const server = await mockHttp(t, { status: 401, body: '{"errcode":"M_UNKNOWN_TOKEN"}' });
  const home = createHome(t, destination('room', { type: 'matrix', homeserver: server.url, token: 'an-expired-token', room: '!a:example.org' }));
  await home.run('send', '--to', 'room', 'x');
  assert.deepEqual(await suggestions(home), ['waybill sign-in room', 'waybill retry --to room']);
});

test('a retry that ends a rest after doubts reports the messages that it sent', async (t) => {
  const home = createHome(t, outbox() + destination('script', { type: 'command', run: ['sh', '-c', 'kill -9 $$'], on_doubt: 'ask' }) + rule('relay', 'script'));
  home.append('outbox.jsonl', Array.from({ length: 4 }, (_, index) => ({ text: `${index}` })));
  await home.run('run', '--once');
  const { code, stdout } = await home.run('retry', '--to', 'script', '--json');
  assert.deepEqual([code, JSON.parse(stdout).map((fate) => fate.state)], [1, ['in_doubt']]);
  assert.match((await home.ok('retry', '--all')).stdout, /^Nothing to retry/);
});

test('a retry also says what became of the blocked messages, with the same JSON and exit status', async (t) => {
  for (const form of ['to', 'all', 'job', 'json']) {
    const home = createHome(t, destination('script', { type: 'command', run: ['./save.sh'] }));
    const ids = [];
    for (const text of ['one', 'two', 'bad']) ids.push(JSON.parse((await home.run('send', '--to', 'script', text, '--json')).stdout).job);
    const args = { to: ['--to', 'script'], all: ['--all'], job: [ids[0]], json: ['--all', '--json'] }[form];
    if (form === 'to') assert.match((await home.run('retry', ...args)).stdout, /^Not delivered.*\nStill blocked: 2 messages\.\n$/s);
    home.write('save.sh', '#!/bin/sh\n! grep -qw bad\n', { mode: 0o755 });
    const { stdout } = await home.ok('retry', ...args);
    if (form === 'json') assert.deepEqual(JSON.parse(stdout).map(({ job }) => job), [ids[0]]);
    else assert.match(stdout, new RegExp(`^Delivered.*${ids[0]}.*\\nDelivered.*${ids[1]}.*\\nNot delivered to script: refused.*${ids[2]}`));
  }
});

test('a recheck says so when nothing is running that could try again', async (t) => {
  const home = createHome(t, outbox() + log);
  assert.match((await home.ok('recheck')).stdout, /^Waybill is not running/);
  await home.start();
  assert.equal((await home.ok('recheck')).stdout, 'Trying again.\n');
});
