// Digests whose rule is edited while items wait, and digests that are too large or refused.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, mockHttp, outbox, passWith, recorder, rule, until } from '../support/index.js';

const [LEAP_DAY, EACH_SECOND] = ['0 0 29 2 *', '* * * * * *'];
const digest = (to, cron, keys) => rule('relay', to, { name: 'Digest', digest: cron, text: '{% for each in items %}{{ each.text }};{% endfor %}', ...keys });

test("gathered items follow their digest's new time and destination", async (t) => {
  const home = createHome(t, outbox() + log + recorder('old') + digest('old', LEAP_DAY));
  assert.equal((await passWith(home, 'a', 'b')).code, 0);
  await home.start();
  home.configure(outbox() + log + recorder('old') + digest('log', EACH_SECOND));
  await until(() => home.lines('log.txt').length > 0 && home.ok('status'));
  assert.deepEqual([home.lines('log.txt'), home.exists('old.jsonl')], [['a;b;'], false]);
});

test('a digest that is too large for one message goes as several, with each item once', async (t) => {
  const hook = await mockHttp(t);
  const config = (cron) => outbox() + destination('hook', { type: 'webhook', url: hook.url }) + digest('hook', cron);
  const home = createHome(t, config(LEAP_DAY));
  const numbers = Array.from({ length: 100 }, (_, index) => index);
  await passWith(home, ...numbers.map((number) => `${number} ${'x'.repeat(100_000)}`));
  home.configure(config(EACH_SECOND));
  await home.start();
  await until(async () => (await home.component('hook')).unfinished === 0);
  const sent = hook.requests.flatMap(({ json }) => json.text.split(';').filter(Boolean).map((entry) => parseInt(entry)));
  assert.deepEqual([sent, hook.requests.length > 1], [numbers, true]);
});

test('an item in a refused digest reads as refused', async (t) => {
  const hook = await mockHttp(t, { status: 400 });
  const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url }) + digest('hook', EACH_SECOND));
  await home.start();
  home.append('outbox.jsonl', { text: 'a' });
  await until(async () => (await home.json('items', '--source', 'relay'))[0].jobs[0].state === 'refused');
});

test('a digest is previewed, and approved, as the one message that it is', async (t) => {
  const home = createHome(t, outbox() + log + digest('log', LEAP_DAY, { approve: true }));
  await passWith(home, 'a', 'b');
  assert.match((await home.ok('preview')).stdout, /to log, as a digest of 2 items, on hold for approval\n +\| a;b;\n/);
  home.configure(outbox() + log + digest('log', EACH_SECOND, { approve: true }));
  await home.start();
  const [held, ...others] = await until(async () => (await home.json('approve')).length > 0 && home.json('approve'));
  assert.deepEqual([held.text, others, home.lines('log.txt')], ['a;b;', [], []]);
  await home.ok('approve', held.id);
  assert.deepEqual(home.lines('log.txt'), ['a;b;']);
});
