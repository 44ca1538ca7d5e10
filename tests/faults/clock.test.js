// The real program while libfaketime moves its wall clock.

import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, mockHttp, rule, source, until } from '../support/index.js';

// The loader expands $LIB.
const LD_PRELOAD = '/usr/$LIB/faketime/libfaketimeMT.so.1';

test('a jump ahead fires one catch-up, and a jump back does not strand a wait', async (t) => {
  const hook = await mockHttp(t);
  hook.script.push({ status: 429, headers: { 'retry-after': '3600' } });
  const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  const clock = createHome(t);
  const setClock = (offset) => (clock.write('next', offset), renameSync(clock.path('next'), clock.path('offset')));
  const env = { LD_PRELOAD, FAKETIME_TIMESTAMP_FILE: clock.path('offset'), FAKETIME_NO_CACHE: '1', FAKETIME_DONT_FAKE_MONOTONIC: '1' };
  const config = source('daily', { type: 'schedule', cron, timezone: 'UTC' }) + destination('hook', { type: 'webhook', url: hook.url });
  const home = createHome(t, config + rule('daily', 'hook'), { env });
  const states = async () => (await home.json('jobs')).map(({ state }) => state).join();
  const patient = { timeout: 90_000, every: 500 };

  setClock('+0');
  await home.start();
  await until(async () => (await home.component('daily')).last_success);
  setClock('+3d');
  await until(async () => (await states()) === 'retrying', 'the catch-up', patient);
  assert.equal((await home.component('hook')).state, 'degraded');

  setClock('+0');
  await until(async () => (await states()) === 'delivered', 'the delivery', patient);
  const { queued, unaccounted } = await home.json('audit');
  assert.deepEqual([hook.requests.length, queued, unaccounted], [2, 1, 0]);
  await home.ok('status');
});
