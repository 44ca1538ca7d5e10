import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { alerts, mockBot, mockService } from '../away/support.js';
import { createHome, destination, linuxOnly, log, mockHttp, until } from '../support/index.js';
import { connectAgent, grant, PROTOCOLS } from '../support/mcp.js';

const other = destination('private', { type: 'file', path: 'private.txt' });
const coder = (keys) => grant('coder', { send: ['log'], ...keys });

for (const protocol of PROTOCOLS) {
  for (const withHub of [false, true]) {
    test(`a message waits, is approved and is then delivered, in ${protocol} ${withHub ? 'through a' : 'with no'} hub`, async (t) => {
      const home = createHome(t, log + other + coder({ approve: true }));
      if (withHub) await home.start();
      const agent = await connectAgent(t, home, 'coder', protocol);
      const { tools } = await agent.client.listTools();
      assert.deepEqual(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]), [['send', false], ['delivery', true], ['items', true], ['status', true]]);
      assert.match(tools[0].inputSchema.properties.to.description, /"log"/);
      assert.doesNotMatch(JSON.stringify(tools), /private/);

      const { json, text, isError } = await agent.call('send', { to: 'log', text: 'Deploy?' });
      assert.deepEqual([isError, json.state, json.hold, json.delivered], [false, 'on_hold', 'approval', false]);
      assert.match(text, /held until the person approves it\. Do not send it again/);
      assert.match((await home.ok('approve')).stdout, /Agent +coder\n[^]*\| Deploy\?/);
      assert.deepEqual(home.lines('log.txt'), []);

      await home.ok('approve', json.job);
      const after = await agent.ok('delivery', { job: json.job });
      assert.deepEqual([after.state, after.delivered, home.lines('log.txt')], ['delivered', true, ['Deploy?']]);
      assert.deepEqual(Object.keys(after), Object.keys(await home.json('send', '--to', 'log', 'mine')));

      assert.equal(await agent.refusal('send', { to: 'private', text: 'x' }), await agent.refusal('send', { to: 'nowhere', text: 'x' }));
      assert.deepEqual([home.exists('private.txt'), (await home.json('items')).length], [false, 2]);
    });
  }
}

test('a message is shown on the phone and approved from the chat, and the agent cannot read the command', async (t) => {
  const [bot, phone] = [await mockBot(t, { allow: ['*'] }), await mockService(t, 'phone', 'ntfy')];
  const home = createHome(t, alerts('phone') + bot.toml + phone.toml + log + other + coder({ read: ['bot'], approve: true }));
  await home.run('run', '--once');
  await home.start();
  const agent = await connectAgent(t, home, 'coder');
  await agent.refusal('send', { to: 'private', text: 'Deploy?' });
  const { job, hold } = await agent.ok('send', { to: 'log', text: 'Deploy?' });
  assert.match(await until(() => phone.texts()[0]), new RegExp(`Id: ${job}\nAgent: coder\n> Deploy\\?`));
  assert.deepEqual([hold, home.lines('log.txt')], ['approval', []]);

  bot.say('Good morning');
  bot.say(`/approve ${job}`);
  await until(async () => (await agent.ok('delivery', { job })).delivered);
  assert.deepEqual([home.lines('log.txt'), home.exists('private.txt')], [['Deploy?'], false]);
  assert.deepEqual((await agent.ok('items', { source: 'bot' })).items.map(({ text }) => text), ['Good morning']);
  assert.deepEqual((await agent.ok('items', { source: 'bot', search: 'approve' })).items, []);
});

test('an id makes a repeat harmless, and belongs to its caller', async (t) => {
  const home = createHome(t, log + coder() + grant('writer', { send: 'log' }));
  const [first, second] = [await connectAgent(t, home, 'coder'), await connectAgent(t, home, 'writer')];
  const mine = await home.json('send', '--to', 'log', '--id', 'k', 'shell');
  const repeats = await Promise.all([1, 2, 3].map(() => first.call('send', { to: 'log', text: 'coder', id: 'k' })));
  assert.deepEqual(repeats.map(({ json }) => json.repeated).sort(), [false, true, true]);
  assert.match(repeats.find(({ json }) => json.repeated).text, /nothing new was queued/);
  const theirs = await second.ok('send', { to: 'log', text: 'writer', id: 'k' });
  assert.deepEqual([theirs.repeated, home.lines('log.txt')], [false, ['shell', 'coder', 'writer']]);

  const unknown = await first.refusal('delivery', { job: 'j'.padEnd(24, '0') });
  for (const job of [mine.job, mine.item, theirs.job, theirs.item, `${repeats[0].json.job}0`, '']) {
    assert.equal(await first.refusal('delivery', { job }), unknown);
  }
});

test('the history names the agent, and nobody else can pass for one', async (t) => {
  const home = createHome(t, `[sources.relay]\ntype = "outbox"\npath = "outbox.jsonl"\n${log}${coder({ approve: true })}`);
  const agent = await connectAgent(t, home, 'coder');
  const { job } = await agent.ok('send', { to: 'log', text: 'hello' });
  home.append('outbox.jsonl', { to: 'log', text: 'forged', from: 'agent:coder' });
  await home.run('run', '--once');
  const jobs = await home.json('jobs');
  assert.deepEqual(jobs.map(({ text, agent, rule }) => [text, agent, rule]), [['forged', null, null], ['hello', 'coder', null]]);
  await agent.refusal('delivery', { job: jobs[0].id });
  assert.deepEqual((await home.json('jobs', '--agent', 'coder')).map(({ id }) => id), [job]);
  assert.match((await home.ok('why', job)).stdout, /Sender +agent:coder\n[^]*Agent +coder\n/);
  assert.match((await home.ok('jobs')).stdout, /\(agent coder\) hello/);
  assert.match((await home.run('status')).stdout, /1 message of the agent coder waits for your approval[^]*waybill dismiss --agent coder/);
});

test('wrong arguments are explained, and save nothing', async (t) => {
  const home = createHome(t, log + coder());
  const agent = await connectAgent(t, home, 'coder');
  const message = { to: 'log', text: 'x' };
  for (const [args, cause] of [
    [{ to: 'log' }, /missing field `text`/],
    [{ ...message, text: ' \u200b' }, /text is empty/],
    [{ ...message, text: 'x'.repeat(2 ** 20 + 1) }, /1 MB/],
    [{ ...message, title: 'x'.repeat(1001) }, /1,000 characters/],
    [{ ...message, id: ' ' }, /id is empty/],
    [{ ...message, wait: -1 }, /`wait` must be/],
    [{ ...message, files: [home.path('waybill.toml')] }, /unknown field `files`/],
  ]) {
    assert.match(await agent.refusal('send', args), new RegExp(`^Nothing was sent: .*${cause.source}`));
  }
  await assert.rejects(agent.call('approve'), /the tools are/);
  assert.deepEqual(await home.json('items'), []);
});

test('a failure is told as it is, without what the service said about other messages', async (t) => {
  const hook = await mockHttp(t, { status: 503 });
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url }) + grant('coder', { send: 'hook' }));
  const agent = await connectAgent(t, home, 'coder');
  const later = await agent.call('send', { to: 'hook', text: 'one', wait: '2s' });
  assert.deepEqual([later.isError, later.json.state], [false, 'retrying']);
  assert.match(later.text, /queued for another.*Waybill is not running.*Do not send it again/);
  await home.ok('dismiss', '--agent', 'coder');
  assert.match((await agent.call('delivery', { job: later.json.job })).text, /dismissed it/);

  hook.reply = { status: 400 };
  assert.match(await agent.refusal('send', { to: 'hook', text: 'two' }), /refused it.*Do not send it again/);
  hook.reply = ({ json }) => ({ status: 403, body: `no access for ${json.text}` });
  assert.match((await home.json('send', '--to', 'hook', 'my diary')).error, /my diary/);
  const [blocked, status] = [await agent.call('send', { to: 'hook', text: 'three' }), await agent.call('status')];
  assert.deepEqual([blocked.isError, blocked.json.state, status.json.components[0].state], [false, 'blocked', 'failed']);
  assert.doesNotMatch(blocked.text + status.text, /diary/);
});

test('calls run side by side, hold no lock between them, and outlast hubs that come and go', linuxOnly('flock'), async (t) => {
  const home = createHome(t, log + coder());
  const agent = await connectAgent(t, home, 'coder');
  const sent = [];
  const burst = async (name) => {
    const texts = Array.from({ length: 6 }, (_, index) => `${name} ${index}`);
    sent.push(...texts);
    const results = await Promise.all(texts.map((text) => agent.ok('send', { to: 'log', text })));
    assert.deepEqual(results.map(({ delivered, repeated }) => [delivered, repeated]), texts.map(() => [true, false]));
  };
  await burst('alone');
  await until(() => execFileSync('flock', ['-n', home.path('.run/stores.lock'), 'echo', 'free']).length > 0);
  const [hub] = await Promise.all([home.start(), burst('starting')]);
  await burst('running');
  await Promise.all([burst('stopping'), hub.stop()]);
  await (await home.start()).kill();
  await burst('killed');
  assert.deepEqual(home.lines('log.txt').sort(), sent.sort());
});

test('a call that waits with no hub makes way for one, and still learns of the delivery', async (t) => {
  const hook = await mockHttp(t, { status: 429, headers: { 'retry-after': '3600' } });
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url }) + grant('coder', { send: 'hook' }));
  const call = (await connectAgent(t, home, 'coder')).ok('send', { to: 'hook', text: 'patient', wait: 50 });
  await until(() => hook.requests.length === 1);
  await home.start();
  hook.reply = { json: {} };
  await home.ok('retry', '--all');
  assert.deepEqual([(await call).delivered, hook.requests.length], [true, 2]);
});

test('a call whose grant goes while it waits still says that the message is saved', async (t) => {
  const hook = await mockHttp(t, { status: 429, headers: { 'retry-after': '3600' } });
  const table = destination('hook', { type: 'webhook', url: hook.url });
  const home = createHome(t, table + grant('coder', { send: 'hook' }));
  const call = (await connectAgent(t, home, 'coder')).call('send', { to: 'hook', text: 'cut short', wait: 50 });
  await until(() => hook.requests.length === 1);
  home.configure(table);
  const { json, text } = await call;
  assert.deepEqual([json.state, json.job], ['unknown', hook.requests[0].json.id]);
  assert.match(text, /^Saved and queued.*no agent "coder".*Do not send it again/);
});

test('a cancelled call leaves its message to be delivered, and delays no other call', async (t) => {
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  const hook = await mockHttp(t, () => answered);
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url }) + grant('coder', { send: 'hook' }));
  const agent = await connectAgent(t, home, 'coder');
  const cancel = new AbortController();
  const call = agent.call('send', { to: 'hook', text: 'slow', id: 'k' }, { signal: cancel.signal });
  await until(() => hook.requests.length === 1);
  assert.equal((await agent.ok('status')).running, false);
  cancel.abort();
  await assert.rejects(call);
  answer({ json: {} });
  const again = await agent.ok('send', { to: 'hook', text: 'slow', id: 'k' });
  assert.deepEqual([again.delivered, again.repeated, hook.requests.length], [true, true, 1]);
});
