// A guess, or a fault that is passed over, leaves a record.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { branch, createHome, destination, log, mockHttp, outbox, passWith, rule } from '../support/index.js';

test('taking over from a rule or destination that was removed in an earlier save leaves a notice', async (t) => {
  const config = (name) => outbox() + destination(name, { type: 'file', path: 'log.txt' }) + rule('relay', name, { name, approve: true });
  const home = createHome(t, config('old'));
  await passWith(home, 'a');
  home.configure(outbox());
  await home.run('run', '--once');
  home.configure(config('new'));
  await home.run('run', '--once');
  const notices = (await home.json('status')).notices.map(({ text }) => text.match(/^The (\w+) "new" .* of "old", which is gone/)[1]);
  assert.deepEqual(notices.sort(), ['destination', 'rule']);
});

test("a retry is refused with the error of a branch's condition that has begun to fail", async (t) => {
  const hook = await mockHttp(t);
  hook.script.push({ status: 400 });
  const config = (when) => outbox() + destination('hook', { type: 'webhook', url: hook.url }) + rule('relay', null) + branch('hook', { when });
  const home = createHome(t, config('true'));
  await passWith(home, 'a');
  home.configure(config('text + 1'));
  await home.run('retry', '--to', 'hook');
  assert.match((await home.json('dead'))[0].error, /condition fails on the item/);
  home.configure(config('true'));
  await home.ok('retry', '--to', 'hook');
  assert.equal(hook.requests.length, 2);
});

test('the history lists an attempt whose record is damaged', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log'));
  await passWith(home, 'a');
  const [{ id }] = await home.json('jobs');
  home.sql('queue.db', "INSERT INTO attempts (job, at, outcome, reply) SELECT seq, 0, 'garbled', '' FROM jobs", { write: true });
  assert.match((await home.ok('why', id)).stdout, /record of this attempt is damaged/);
});
