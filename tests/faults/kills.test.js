// The real program, killed at random moments under load. `WAYBILL_KILLS` sets how often.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { createHome, destination, mockHttp, outbox, rule, until } from '../support/index.js';

const KILLS = Number(process.env.WAYBILL_KILLS ?? 25);
const LINES_PER_KILL = 100;

test(`${KILLS} kills lose nothing, and repeat nothing where a person reads`, async (t) => {
  const sinks = { ask: await mockHttp(t), resend: await mockHttp(t) };
  const wire = (on_doubt) => destination(on_doubt, { type: 'webhook', url: sinks[on_doubt].url, on_doubt }) + rule('relay', on_doubt);
  const home = createHome(t, outbox() + wire('ask') + wire('resend'));
  let [lines, seed] = [0, 1];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let kill = 0; kill < KILLS; kill++) {
    home.append('outbox.jsonl', Array.from({ length: LINES_PER_KILL }, () => ({ text: `${lines++}` })));
    // One kill in five comes during the start.
    const hub = random() < 0.2 ? home.spawn(['run']) : await home.start();
    await sleep(random() * 80);
    await hub.kill();
  }
  await home.start();
  // Audits back to back would leave the hub little time to send.
  const isSent = async () => sinks.resend.requests.length >= lines && (await home.json('jobs', '--state', 'waiting', '--limit', '1')).length === 0;
  await until(isSent, 'the backlog to go', { timeout: 1_800_000, every: 500 });
  const jobs = await until(async () => {
    const { queued, jobs } = await home.json('audit');
    return queued === lines && jobs.delivered + (jobs.in_doubt ?? 0) === 2 * lines && (await home.json('jobs', '--to', 'resend', '--limit', '0')).every(({ state }) => state === 'delivered') && home.json('jobs', '--to', 'ask', '--limit', '0');
  }, 'everything to drain', { timeout: 600_000, every: 500 });

  const texts = (name) => sinks[name].requests.map(({ json }) => json.text);
  const [asked, resent] = [new Set(texts('ask')), new Set(texts('resend'))];
  const doubts = jobs.filter(({ state }) => state === 'in_doubt');
  const lost = jobs.filter(({ state, text }) => state !== 'in_doubt' && !asked.has(text)).length + lines - resent.size;
  const repeats = { ask: texts('ask').length - asked.size, resend: texts('resend').length - lines };
  t.diagnostic(JSON.stringify({ lines, lost, doubts: doubts.length, repeats }));
  assert.deepEqual([jobs.length, lost, repeats.ask, (await home.json('audit')).unaccounted], [lines, 0, 0, 0]);
  assert.ok(doubts.length <= KILLS && repeats.resend <= KILLS);
  assert.deepEqual([...asked], [...asked].sort((a, b) => a - b));
});
