// Approval, limits and quiet hours, and the commands that end or take back a decision.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { answer, createHome, destination, log, mockHttp, outbox, passWith, quietNow, recorder, rule, states, until } from '../support/index.js';

const ask = (keys) => rule('relay', 'log', { name: 'Ask', approve: true, ...keys });
const held = async (home) => (await home.json('approve')).reverse();

for (const withHub of [false, true]) {
  const how = withHub ? 'through a hub' : 'with no hub';

  test(`a message waits for approval, is read whole, and goes as edited ${how}`, async (t) => {
    const home = createHome(t, outbox() + recorder('out') + log + rule('relay', 'out', { name: 'Ask', approve: true, title: 'Re: {{ sender }}' }) + rule('relay', 'log'));
    const long = `${'word '.repeat(300)}end`;
    assert.equal((await passWith(home, { from: 'pat', text: `${long}\nsecond line` }, 'two', 'three')).code, 1);
    if (withHub) await home.start();
    const [first, second, third] = await held(home);
    const listed = (await home.ok('approve')).stdout;
    for (const part of [first.id, 'To     out', 'Title  Re: pat', `| ${long}\n  | second line\n`, 'Nothing was released']) assert.ok(listed.includes(part), part);
    assert.deepEqual([home.exists('out.jsonl'), home.lines('log.txt').length], [false, 4]);
    assert.match((await home.run('status')).stdout, /Command +waybill approve\n/);

    assert.match((await home.ok('approve', second.id, '--text', '- edited {{ text }}')).stdout, /\| - edited .*\nDelivered to out/);
    const [released] = await home.json('approve', first.id);
    assert.deepEqual([released.id, released.state, released.approved !== null], [first.id, 'delivered', true]);
    await home.ok('approve', third.id, '--text', '-', { input: 'piped\n' });
    const again = await home.run('approve', second.id, '--text', 'changed my mind');
    assert.deepEqual([again.code, again.stderr.includes(second.id)], [1, true]);
    assert.deepEqual(home.records('out.jsonl').map(({ text }) => text), ['- edited {{ text }}', `${long}\nsecond line`, 'piped']);
    assert.deepEqual([(await home.ok('approve')).stdout, (await home.json('status')).problems], ['Nothing waits for approval.\n', []]);
  });

  test(`dismiss closes the jobs of a rule or destination, and retry takes it back ${how}`, async (t) => {
    const home = createHome(t, outbox() + log + recorder('out') + rule('relay', ['log', 'out'], { name: 'Ask', approve: true }) + ask({ name: 'Too' }));
    await passWith(home, 'one');
    if (withHub) await home.start();
    const dismissed = async (...args) => (await home.json('dismiss', ...args)).dismissed;
    assert.deepEqual([await dismissed('--rule', 'Ask', '--to', 'out'), await dismissed('--rule', 'Ask'), await dismissed('--rule', 'Ask'), await dismissed('--to', 'log')], [1, 1, 0, 1]);
    const [{ id }] = await home.json('jobs', '--rule', 'Too');
    assert.match((await home.ok('retry', id)).stdout, /on hold for approval/);
    assert.deepEqual(home.lines('log.txt'), []);
    await home.ok('approve', id);
    assert.deepEqual([home.lines('log.txt'), (await home.run('retry', id)).code], [['one'], 1]);
  });
}

test('wrong input to approve and dismiss releases and closes nothing', async (t) => {
  const home = createHome(t, outbox() + log + ask());
  await passWith(home, 'one');
  const [{ id, item }] = await held(home);
  for (const args of [
    ['approve', id, 'nothing'], ['approve', item], ['approve', '--rule', 'Aks'], ['approve', id, '--rule', 'Ask'], ['approve', '--text', 'x'],
    ['approve', '--rule', 'Ask', '--text', 'x'], ['approve', id, '--text', ' '], ['approve', id, '--text', '--json'],
    ['dismiss', '--rule', 'Aks'], ['dismiss', '--rule', 'Aks', '--refused'], ['dismiss', '--rule', 'Ask', '--to', 'lgo'], ['dismiss', id, '--rule', 'Ask'], ['dismiss'],
  ]) {
    assert.deepEqual([args, (await home.run(...args)).code], [args, 2]);
  }
  await home.run('retry', id);
  await home.run('retry', '--all');
  assert.deepEqual(await states(home), ['log approval']);
});

test('steps run before approval, and what was shown is sent although the rule has changed', async (t) => {
  const config = (text) => outbox() + log + answer('draft', '`Dear ${text}`') + ask({ via: 'draft', text });
  const home = createHome(t, config('{{ result | trim }}!'));
  await passWith(home, 'Pat');
  assert.deepEqual((await held(home)).map(({ text }) => text), ['Dear Pat!']);
  home.configure(config('something else'));
  await home.ok('approve', '--rule', 'Ask');
  assert.match((await home.ok('approve', '--rule', 'Ask')).stdout, /Nothing was on hold/);
  assert.deepEqual([home.lines('log.txt'), home.lines('draft.jsonl').length], [['Dear Pat!'], 1]);
});

test('a sender who is denied while a message waits gets nothing sent by an approval', async (t) => {
  const home = createHome(t, outbox() + log + ask());
  await passWith(home, { from: 'pat@x.test', text: 'one' });
  const [{ id }] = await held(home);
  home.configure(outbox({ deny: '@x.test' }) + log + ask());
  assert.equal((await home.run('approve', id)).code, 1);
  assert.deepEqual([await states(home), home.lines('log.txt')], [['log dropped'], []]);
});

test('a held text cannot act on the terminal or pass for the lines around it', async (t) => {
  const home = createHome(t, outbox() + log + ask({ title: '{{ title }}', html: '{{ text }}', text: '{{ text }}' }));
  const codes = '\x1b[2K\x9b1A\u202e\rx\n  To     elsewhere';
  await passWith(home, { title: codes, text: codes });
  const [{ id }] = await held(home);
  for (const args of [['approve'], ['approve', '--json'], ['why', id], ['preview'], ['approve', id]]) {
    const { stdout } = await home.ok(...args);
    assert.ok(!['\x1b', '\x9b', '\u202e', '\r', '\n  To     elsewhere'].some((code) => stdout.includes(code)), stdout);
  }
});

test('approve lists more than a page, without what quiet hours hold', async (t) => {
  const home = createHome(t, outbox() + log + destination('night', { type: 'file', path: 'x', quiet: quietNow() }) + ask({ when: "text != 'q'" }) + rule('relay', 'night', { when: "text == 'q'" }));
  await passWith(home, ...Array(260).fill('a'), ...Array(260).fill('q'));
  assert.equal((await held(home)).length, 260);
});

test('matches past a limit are held before their step runs, and go in order when released', async (t) => {
  const home = createHome(t, outbox() + log + answer('step', 'text') + rule('relay', 'log', { name: 'Few', via: 'step', limit: '2/1h' }));
  assert.equal((await passWith(home, '1', '2', '3', '4')).code, 1);
  assert.deepEqual([home.lines('step.jsonl').length, (await held(home)).map(({ hold, role }) => `${hold} ${role}`)], [2, ['limit step', 'limit step']]);
  assert.match((await home.run('status')).stdout, /waybill approve --rule Few\n/);
  assert.match((await home.ok('approve', '--rule', 'Few')).stdout, /The step step ran.*\nDelivered to log/);
  assert.deepEqual(home.lines('log.txt'), ['1', '2', '3', '4']);
});

test('what a limit held is held for approval next, unless its text was given', async (t) => {
  const home = createHome(t, outbox() + log + ask({ limit: '1/1h' }));
  await passWith(home, '1', '2', '3');
  const [, second, third] = await held(home);
  assert.match((await home.ok('approve', second.id)).stdout, /on hold for approval/);
  await home.ok('approve', third.id, '--text', 'three');
  assert.deepEqual([await states(home), home.lines('log.txt')], [['log approval', 'log approval', 'log delivered'], ['three']]);
});

test('quiet hours hold jobs without a problem, refuse approval, and release them when they are removed', async (t) => {
  const config = (keys) => outbox() + destination('log', { type: 'file', path: 'log.txt', ...keys }) + rule('relay', 'log');
  const home = createHome(t, config({ quiet: quietNow() }));
  await passWith(home, '1', '2');
  await home.start();
  const [{ id }] = await home.json('jobs');
  const { code, stderr } = await home.run('approve', id);
  assert.deepEqual([code, stderr.includes(id), await states(home)], [1, true, ['log quiet', 'log quiet']]);
  assert.match((await home.ok('why', id)).stdout, /on hold for quiet hours.*Held until/s);
  await home.ok('status');
  home.configure(config());
  await until(() => home.lines('log.txt').join() === '1,2');
});

test('a job that was closed as arrived can be sent after all', async (t) => {
  const hook = await mockHttp(t);
  hook.script.push('cut');
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url, on_doubt: 'ask' }));
  const { job } = await home.json('send', '--to', 'hook', 'x');
  await home.ok('arrived', job);
  await home.ok('retry', job);
  assert.deepEqual([(await home.run('retry', job)).code, hook.requests.map(({ json }) => json.id)], [1, [job, job]]);
});

test('parallel keeps that many jobs in flight, and no more', async (t) => {
  const waiting = [];
  const hook = await mockHttp(t, () => new Promise((resolve) => waiting.push(resolve)));
  const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url, parallel: 4 }) + rule('relay', 'hook'));
  await home.start();
  home.append('outbox.jsonl', Array.from({ length: 10 }, (_, index) => ({ text: `${index}` })));
  await until(() => waiting.length >= 4);
  assert.deepEqual([(await home.json('audit')).jobs, waiting.length], [{ waiting: 6, sending: 4 }, 4]);
  hook.reply = { json: {} };
  waiting.forEach((resolve) => resolve(hook.reply));
  await until(async () => (await home.json('audit')).jobs.delivered === 10);
  assert.deepEqual(hook.requests.map(({ json }) => json.text).sort().join(''), '0123456789');
});
