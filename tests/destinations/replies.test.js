// The services' documented replies, each through the real program.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { corpus, createHome, destination, mockHttp, outbox, services } from '../support/index.js';

const file = join(corpus, '..', 'facts', 'replies.json');
const STATES = { delivered: 'delivered', later: 'retrying', refused: 'refused', 'in-doubt': 'in_doubt' };

async function attempt(t, service, reply) {
  const mock = await mockHttp(t, reply);
  // Matrix is first asked whether the room was upgraded.
  const questions = service === 'matrix' ? mock.script.push({ status: 404, json: { errcode: 'M_NOT_FOUND' } }) : 0;
  const home = createHome(t, outbox() + destination('it', services[service].keys(mock.url)));
  home.append('outbox.jsonl', { to: 'it', text: 'hello' });
  await home.run('run', '--once');
  const [job] = await home.json('jobs');
  return { job, posts: mock.requests.length - questions };
}

test('every recorded reply ends in its outcome, scope and wait', { skip: !existsSync(file) && `${file} is absent` }, async (t) => {
  for (const { service, name, status, headers, body, expect, scope, wait_s } of JSON.parse(readFileSync(file))) {
    await t.test(`${service} ${name}`, async (t) => {
      let answered;
      const { job } = await attempt(t, service, () => ((answered = Date.now()), { status, headers, body }));
      assert.deepEqual([job.state, job.scope ?? undefined], [STATES[expect], scope], job.error);
      assert.ok(expect === 'delivered' ? job.receipt : job.remedy && job.detail);
      if (wait_s) {
        const wait = (Date.parse(job.next_attempt) - answered) / 1000;
        assert.ok(wait >= wait_s && wait < wait_s + 5, `waits ${wait} s`);
      }
    });
  }
});

for (const service of Object.keys(services)) {
  test(`${service}: replies that it does not know end safely, and show no secret`, async (t) => {
    const echo = ({ path, headers }) => ({ status: 403, body: `${path} ${headers.authorization}` });
    for (const [reply, state] of [
      [{ status: 200, body: '<html>Sign in to the Wi-Fi</html>' }, service === 'webhook' ? 'delivered' : 'in_doubt'],
      [{ status: 302, headers: { location: '/elsewhere' }, body: '' }, 'refused'],
      [{ status: 503, body: 'Later' }, 'retrying'],
      [{ status: 504, body: '' }, 'in_doubt'],
      ['cut', 'in_doubt'],
      [echo, 'refused'],
    ]) {
      const { job, posts } = await attempt(t, service, reply);
      assert.deepEqual([job.state, posts], [state, 1], JSON.stringify(reply));
      assert.ok(!JSON.stringify(job).includes('planted'), job.error);
    }
  });
}
