import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

import { isRunning, shell } from '../support/commands.js';
import { createHome, destination, log, mockHttp, outbox, rule, services, source, until } from '../support/index.js';
import { startMail } from '../support/mail.js';

async function outcome(t, config) {
  const home = createHome(t, config);
  await home.run('send', '--to', 'it', '$(touch pwned)', '--wait', '3s');
  return { home, job: (await home.json('jobs'))[0] };
}

test('command: gets JSON on standard input, and its exit status decides', async (t) => {
  const { home, job } = await outcome(t, shell('cat > input.json'));
  const { id, text } = JSON.parse(home.read('input.json'));
  assert.deepEqual([job.state, id, text, home.exists('pwned')], ['delivered', job.id, '$(touch pwned)', false]);
  for (const [script, state] of [['exit 75', 'retrying'], ['kill -9 $$', 'in_doubt'], ['exit 3', 'refused']]) {
    const { job } = await outcome(t, shell(`echo "no disk" >&2; ${script}`));
    assert.equal(job.state, state);
    assert.match(job.error, /no disk/);
  }
});

test('command: a time-out ends its whole process group', async (t) => {
  const { home, job } = await outcome(t, shell('sleep 600 & echo $! > child; wait', { timeout: '1s', on_doubt: 'ask' }));
  assert.equal(job.state, 'in_doubt');
  await until(() => !isRunning(home.read('child').trim()));
});

test('command: output past the limit is not kept', async (t) => {
  const { job } = await outcome(t, shell('head -c 50000000 /dev/zero | tr "\\0" x | tee /dev/stderr; exit 1'));
  assert.ok(job.state === 'refused' && job.error.length < 5000, job.state);
});

test('webhook: signs as Standard Webhooks does, with the same id on each attempt', async (t) => {
  const [hook, key] = [await mockHttp(t), Buffer.from('a key of twenty-four bytes')];
  hook.script.push({ status: 503, body: '' });
  const { home, job } = await outcome(t, destination('it', { type: 'webhook', url: hook.url, secret: `whsec_${key.toString('base64')}` }));
  await home.ok('retry', job.id);
  assert.equal(hook.requests.length, 2);
  for (const { headers, body, json } of hook.requests) {
    const signature = createHmac('sha256', key).update(`${job.id}.${headers['webhook-timestamp']}.${body}`).digest('base64');
    assert.deepEqual([headers['webhook-signature'], headers['idempotency-key'], json.id], [`v1,${signature}`, job.id, job.id]);
  }
});

test('llm: its answer is the result of a via step', async (t) => {
  const model = await mockHttp(t, services.llm.accepted);
  const keys = { ...services.llm.keys(model.url), prompt: 'Summarise {{ title }}' };
  const home = createHome(t, outbox() + log + destination('model', keys) + rule('relay', 'log', { via: 'model', text: '{{ title }}: {{ result }}' }));
  home.append('outbox.jsonl', { title: 'Report', text: 'Long' });
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['Report: Short']);
  assert.match(model.requests[0].body, /Summarise Report.*Long/);
});

test('folder: never overwrites, and no name or template value leads outside', async (t) => {
  const mail = await startMail(t);
  const shelf = destination('shelf', { type: 'folder', path: 'deep/shelf/{{ title }}' });
  const home = createHome(t, source('inbox', mail.imapKeys()) + shelf + rule('inbox', 'shelf'));
  await home.ok('run', '--once');
  for (const content of ['one', 'two']) await mail.deliver({ subject: '../..', attachments: [{ name: '../../up.txt', content }] });
  await home.ok('run', '--once');
  const files = readdirSync(home.dir, { recursive: true }).filter((name) => name.endsWith('.txt'));
  assert.ok(files.every((name) => /^deep\/shelf\/[^/]+\/[^/]+$/.test(name)), `${files}`);
  assert.deepEqual(files.map((name) => home.read(name)).sort(), ['one', 'two']);
});

test('folder: moves the file that triggered the rule', async (t) => {
  const scans = source('scans', { type: 'folder', path: 'in', settle: '1s', backfill: true });
  const home = createHome(t, scans + destination('shelf', { type: 'folder', path: 'out' }) + rule('scans', 'shelf'));
  home.write('in/scan.pdf', 'new');
  home.write('out/scan.pdf', 'old');
  await home.start();
  await until(() => !home.exists('in/scan.pdf'));
  assert.deepEqual([home.read('out/scan.pdf'), home.read('out/scan (2).pdf')], ['old', 'new']);
});

test('test: checks access without sending, and says what that proves', async (t) => {
  const discord = await mockHttp(t, { json: { id: '1', name: 'alerts', username: 'bot' } });
  const home = createHome(t, destination('team', services.discord.keys(discord.url)));
  const [{ proves, does_not_prove }] = await home.json('test', 'team');
  assert.ok(proves && does_not_prove);
  discord.reply = { status: 403, json: { message: 'Missing Access', code: 50001 } };
  const { code, stdout, stderr } = await home.run('test', 'team');
  assert.equal(code, 1);
  assert.match(stdout + stderr, /Missing Access/);
  assert.ok(discord.requests.every(({ method }) => method === 'GET'));
});
