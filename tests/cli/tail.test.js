import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { test } from 'node:test';

import { binary, createHome, destination, log, mockHttp, outbox, passWith, rule, until } from '../support/index.js';

/** Starts `tail --json`. `last(type)` gives the latest line about each id of that type. */
async function tail(home) {
  const process = home.spawn(['tail', '--json']);
  await until(() => process.stderr.includes('Following'), () => process.stderr);
  const lines = () => process.stdout.split('\n').slice(0, -1).map((line) => JSON.parse(line));
  const last = (type) => [...new Map(lines().filter((line) => line.type === type).map((line) => [line.id, line])).values()];
  const reaches = (type, check) => until(() => check(last(type)), () => process.stdout.slice(-3000) + process.stderr);
  return { process, lines, last, reaches };
}

const texts = (count, name) => Array.from({ length: count }, (_, index) => `${name} ${index}`);
const allAre = (count, state) => (all) => all.length === count && all.every((each) => each.state === state);

test('tail misses no item or last state of a burst, across a kill and a restart, and repeats none', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  await passWith(home, 'past');
  const { process, lines, last, reaches } = await tail(home);
  const hub = await home.start();
  home.append('outbox.jsonl', texts(300, 'first').map((text) => ({ text })));
  await reaches('job', (jobs) => jobs.length > 0);
  await hub.kill();
  home.append('outbox.jsonl', texts(300, 'second').map((text) => ({ text })));
  const second = await home.start();
  await reaches('job', allAre(600, 'delivered'));
  await reaches('item', allAre(600, 'queued'));
  assert.deepEqual(last('item').map(({ text }) => text), [...texts(300, 'first'), ...texts(300, 'second')]);

  await second.stop();
  await home.ok('send', '--to', 'log', 'with no hub');
  await reaches('job', allAre(601, 'delivered'));
  assert.equal(lines().filter(({ state }) => ['queued', 'delivered'].includes(state)).length, 2 * 601);
  assert.doesNotMatch(home.read('waybill.log'), /stopped before every command/);
  assert.equal((await process.stop()).code, 0);
});

for (const withHub of [false, true]) {
  test(`tail follows old jobs, replayed items and problems ${withHub ? 'through a' : 'with no'} hub`, async (t) => {
    const hook = await mockHttp(t, { status: 400 });
    const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url }) + rule('relay', 'hook', { when: 'text == "a"' }));
    await passWith(home, 'a', 'b');
    const [[{ id: job }], [{ id: unmatched }]] = [await home.json('jobs'), await home.json('items')];
    await home.ok('dismiss', job);
    if (withHub) await home.start();
    const { last, reaches } = await tail(home);
    await home.run('retry', job);
    await reaches('problem', allAre(1, 'began'));
    await reaches('job', allAre(1, 'refused'));
    hook.reply = { json: {} };
    await home.ok('retry', job);
    await reaches('problem', allAre(1, 'ended'));
    await reaches('job', allAre(1, 'delivered'));
    assert.deepEqual(last('item'), []);

    home.configure(home.read('waybill.toml').replace(/when = .*/, ''));
    await home.ok('replay', unmatched);
    await reaches('item', allAre(1, 'queued'));
    await reaches('job', allAre(2, 'delivered'));
  });
}

test('tail goes on while the queue is down, and misses nothing when it is back', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  fs.mkdirSync(home.path('queue.db'));
  await home.start();
  const { reaches } = await tail(home);
  home.append('outbox.jsonl', { text: 'held' });
  await reaches('item', allAre(1, 'held'));
  fs.rmdirSync(home.path('queue.db'));
  await reaches('job', allAre(1, 'delivered'));
  await reaches('item', allAre(1, 'queued'));
  await reaches('problem', (problems) => problems.some(({ id, state }) => id === 'store:queue' && state === 'ended'));
});

test('tail ends quietly when its reader has gone', async (t) => {
  const home = createHome(t, log);
  const pipeline = home.spawn(['-c', 'set -o pipefail; "$0" tail | head -1', binary()], { program: 'bash' });
  await until(() => pipeline.stderr.includes('Following'));
  await home.ok('send', '--to', 'log', 'hello \x1b[31m');
  const { code, stdout, stderr } = await pipeline.exited;
  assert.deepEqual([code, stderr.split('\n').length, stdout.includes('\x1b')], [0, 2, false]);
  assert.match(stdout, /item +i\w+ from waybill send: \w+ +hello/);
});
