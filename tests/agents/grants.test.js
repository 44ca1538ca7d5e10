import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, log, mockHttp, outbox, rule, states, until } from '../support/index.js';
import { connectAgent, grant } from '../support/mcp.js';

const coder = (keys) => grant('coder', { send: ['log'], ...keys });

test('check names the line of a mistake in a grant, and mcp does not start without its agent', async (t) => {
  const home = createHome(t);
  for (const [table, message] of [
    [grant('a', { send: ['lgo'] }), /line 10: `send` of agents\.a: there is no destination named "lgo"/],
    [grant('a', { read: ['inbox'] }), /line 10: `read` of agents\.a: there is no source named "inbox"/],
    [grant('a', { read: ['tag:news'] }), /no source has the tag "news"/],
    [grant('a', { read: ['waybill send'] }), /cannot be granted/],
    [grant('a', { limit: 'often' }), /`limit` of agents\.a: "often" is not a limit/],
    [grant('a', { aprove: true }), /did you mean `approve`/],
    ['[agents]\nsend = ["log"]\n', /\[agents\.NAME\]/],
    [rule('relay', 'log', { name: 'waybill mcp a' }), /taken by the messages of agents/],
  ]) {
    home.configure(outbox() + log + table);
    const { code, stderr } = await home.run('check');
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  home.configure(log + coder());
  const { code, stdout, stderr } = await home.run('mcp', 'writer');
  assert.deepEqual([code, stdout, /no agent "writer"/.test(stderr)], [2, '', true]);
  assert.equal((await home.ok('mcp', 'coder')).stdout, '');
});

test('an approval cannot be got round by a dismissal, a retry, a kill or a queue that was down', async (t) => {
  const home = createHome(t, log + coder({ approve: true }));
  fs.mkdirSync(home.path('queue.db'));
  const hub = await home.start();
  const agent = await connectAgent(t, home, 'coder');
  const { json, text, isError } = await agent.call('send', { to: 'log', text: 'held', id: 'k' });
  assert.deepEqual([isError, json.state, json.delivered], [false, 'held', false]);
  const job = text.match(/Do not send it again.*job "(\w+)"/)[1];
  assert.equal((await agent.ok('send', { to: 'log', text: 'held', id: 'k' })).repeated, true);
  assert.match((await agent.ok('status')).components[0].reasons[0].consequence, /items saved, automations held/);

  await hub.kill();
  fs.rmdirSync(home.path('queue.db'));
  await home.start();
  await until(async () => (await agent.ok('delivery', { job })).hold === 'approval');
  await home.ok('dismiss', job);
  await home.ok('retry', job);
  await home.ok('retry', '--all');
  assert.deepEqual([await states(home), home.lines('log.txt')], [['log approval'], []]);
  await home.ok('approve', job, '--text', 'edited');
  assert.deepEqual(home.lines('log.txt'), ['edited']);
});

test('a refused message is retried as the agent wrote it', async (t) => {
  const hook = await mockHttp(t);
  hook.script.push({ status: 400 });
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url }) + grant('coder', { send: 'hook' }));
  const { json } = await (await connectAgent(t, home, 'coder')).call('send', { to: 'hook', text: '{{ text }}' });
  await home.ok('retry', json.job);
  assert.deepEqual(hook.requests.map(({ json }) => [json.text, json.rule, json.item.sender]), Array(2).fill(['{{ text }}', null, 'agent:coder']));
});

test('a limit holds one agent, whose messages are released or dismissed in one step', async (t) => {
  const home = createHome(t, log + coder({ limit: '2/1h' }) + grant('writer', { send: 'log', limit: '1/1h', approve: true }));
  await home.start();
  const [first, second] = [await connectAgent(t, home, 'coder'), await connectAgent(t, home, 'writer')];
  const holds = async (agent, ...texts) => {
    const found = [];
    for (const text of texts) found.push((await agent.ok('send', { to: 'log', text, id: text })).hold);
    return found;
  };
  assert.deepEqual(await holds(first, 'a', 'a', 'b', 'c', 'd'), [null, null, null, 'limit', 'limit']);
  assert.deepEqual(await holds(second, 'x', 'y'), ['approval', 'limit']);
  await home.ok('send', '--to', 'log', 'shell');
  assert.deepEqual((await first.ok('status')).components[0].reasons.map(({ cause }) => cause), ['This agent went over its limit']);

  await home.ok('approve', '--agent', 'writer');
  assert.deepEqual(home.lines('log.txt'), ['a', 'b', 'shell', 'x', 'y']);
  assert.equal((await home.ok('dismiss', '--agent', 'coder')).stdout, 'Dismissed 2 messages.\n');
  await home.ok('status');
  for (const command of ['approve', 'dismiss', 'jobs']) {
    assert.match((await home.run(command, '--agent', 'codr')).stderr, /no agent "codr"/);
  }
});

for (const [change, table] of [['removed', ''], ['narrowed', coder({ send: [] })], ['made to ask', coder({ approve: true })]]) {
  test(`the waiting messages of an agent that is ${change} wait for the person`, async (t) => {
    const home = createHome(t, log + coder());
    await home.start();
    await home.ok('pause');
    const agent = await connectAgent(t, home, 'coder');
    assert.match((await agent.call('send', { to: 'log', text: 'held at intake' })).text, /paused.*Do not send it again/);
    home.configure(log + table);
    const next = await agent.call('send', { to: 'log', text: 'next' });
    assert.equal(next.isError, change !== 'made to ask');
    await home.ok('resume');
    await until(async () => (await states(home))[0] === 'log approval');
    assert.deepEqual(home.lines('log.txt'), []);
    await home.ok('approve', '--agent', 'coder');
    assert.equal(home.lines('log.txt')[0], 'held at intake');
  });
}

test('a message that is already in line is held when its grant is taken away', async (t) => {
  const file = (enabled) => destination('log', { type: 'file', path: 'log.txt', enabled });
  const home = createHome(t, file(false) + coder());
  const { job, state } = await (await connectAgent(t, home, 'coder')).ok('send', { to: 'log', text: 'late' });
  assert.equal(state, 'waiting');
  home.configure(file(true));
  await home.run('run', '--once');
  assert.deepEqual([await states(home), home.lines('log.txt')], [['log approval'], []]);
  assert.match((await home.ok('why', job)).stdout, /grant changed/);
});

test('while the file is invalid no grant is in force, and the agent is not shown the mistake', async (t) => {
  const config = outbox() + log + coder({ read: 'relay' });
  const home = createHome(t, config);
  await home.start();
  const agent = await connectAgent(t, home, 'coder');
  home.configure(config + rule('relay', 'lawyer'));
  for (const [tool, args] of [['send', { to: 'log', text: 'x' }], ['items', { source: 'relay' }], ['status', {}]]) {
    const text = await agent.refusal(tool, args);
    assert.deepEqual([/configuration is invalid/.test(text), /lawyer/.test(text)], [true, false]);
  }
  home.configure(config);
  await agent.ok('send', { to: 'log', text: 'fixed' });
  assert.deepEqual(home.lines('log.txt'), ['fixed']);
});

test('rename follows the names in a grant, and keeps what waits', async (t) => {
  const home = createHome(t, outbox() + log + coder({ read: ['relay'], approve: true }) + grant('other', { send: 'log' }));
  const agent = await connectAgent(t, home, 'coder');
  const { job } = await agent.ok('send', { to: 'log', text: 'kept', id: 'k' });
  await home.ok('rename', 'log', 'diary');
  await home.ok('rename', 'relay', 'inbox');
  assert.match(home.read('waybill.toml'), /send = \["diary"\]\nread = \["inbox"\][^]*send = "diary"/);
  const again = await agent.ok('send', { to: 'diary', text: 'kept', id: 'k' });
  assert.deepEqual([again.job, again.repeated, again.destination], [job, true, 'diary']);
});
