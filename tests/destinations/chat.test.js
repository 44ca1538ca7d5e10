import assert from 'node:assert/strict';
import { test } from 'node:test';

import { jobStates } from '../support/files.js';
import { createHome, destination, freePort, mockHttp, outbox, rule, services, until } from '../support/index.js';
import { startNtfy, withoutNtfy } from '../support/ntfy.js';

async function chat(t, name, keys) {
  const service = services[name];
  const mock = await mockHttp(t, service.accepted);
  const home = createHome(t, outbox() + destination('team', { ...service.keys(mock.url), ...keys }) + rule('relay', 'team'));
  const relay = (...texts) => home.append('outbox.jsonl', texts.map((text) => ({ text })));
  const arrived = () => mock.requests.filter(({ status }) => status < 300).map(service.text);
  return { mock, home, relay, arrived };
}

test('telegram: markup arrives literally, and a refused message does not block the next', async (t) => {
  const { mock, home, relay, arrived } = await chat(t, 'telegram');
  mock.script.push({ status: 400, json: { ok: false, error_code: 400, description: 'Bad Request: message text is empty' } });
  relay('refused', 'v1.2_beta - [draft] <b> & *more');
  await home.run('run', '--once');
  assert.deepEqual([arrived(), mock.requests[1].json.parse_mode], [['v1.2_beta - [draft] <b> & *more'], undefined]);
  assert.deepEqual(await jobStates(home), ['refused', 'delivered']);
});

test('telegram: a long text goes in whole parts, and a retry resumes at the one that failed', async (t) => {
  const { mock, home, relay, arrived } = await chat(t, 'telegram');
  const text = '**bold**🎉'.repeat(1000);
  mock.script.push(mock.reply, { status: 502, body: 'Bad Gateway' });
  relay(text);
  await home.run('run', '--once');
  await home.ok('retry', '--all');
  assert.equal(arrived().join(''), text);
  assert.ok(arrived().every((part) => [...part].length <= 4096 && part.isWellFormed()));
  assert.equal(mock.requests[2].json.text, mock.requests[1].json.text);
});

test('discord: 2,000 characters go whole, and 2,001 as the preview shows', async (t) => {
  const { home, relay, arrived } = await chat(t, 'discord');
  relay('a'.repeat(2000), 'b'.repeat(2001));
  await home.ok('run', '--once');
  const previewed = (await home.json('preview')).reverse().map(({ messages }) => messages[0].parts);
  assert.deepEqual([previewed.map((parts) => parts.length), previewed.flat()], [[1, 2], arrived()]);
});

test('discord: pings nobody, and repeats its nonce so that a resend is dropped', async (t) => {
  const { mock, home, relay } = await chat(t, 'discord');
  mock.script.push({ status: 500, body: '' });
  relay('@everyone');
  await home.run('run', '--once');
  await home.ok('retry', '--to', 'team');
  const [first, second] = mock.requests.map(({ json }) => json);
  assert.deepEqual([first.allowed_mentions, first.enforce_nonce, second.nonce], [{ parse: [] }, true, first.nonce]);
});

test('discord: a named wait outlasts a restart, and all 200 arrive once, in order', async (t) => {
  const { mock, home, relay, arrived } = await chat(t, 'discord');
  mock.script.push(...Array(20).fill(mock.reply), { status: 429, json: { message: 'You are being rate limited.', retry_after: 4 } });
  const texts = Array.from({ length: 200 }, (_, index) => `line ${index}`);
  relay(...texts);
  const hub = await home.start();
  await until(async () => (await home.json('dead')).length === 1);
  await hub.kill();
  await home.start();
  await until(() => arrived().length === 200);
  assert.deepEqual(arrived(), texts);
  assert.ok(mock.requests[21].at - mock.requests[20].at >= 4000);
});

test('discord: a refusal holds five messages as one problem across a restart, and one retry delivers each once', async (t) => {
  const { mock, home, relay, arrived } = await chat(t, 'discord');
  mock.script.push({ status: 403, json: { message: 'Missing Access', code: 50001 } });
  relay(...'abcde');
  await home.run('run', '--once');
  await home.start();
  const { problems } = await home.json('status');
  assert.deepEqual(problems.map(({ action }) => action), [{ type: 'retry', destination: 'team', count: 5 }]);
  assert.equal(mock.requests.length, 1);
  await home.ok('retry', '--to', 'team');
  await until(() => arrived().length === 5);
  assert.deepEqual(arrived(), [...'abcde']);
});

test('a message that is never answered is a doubt, and follows on_doubt', async (t) => {
  for (const on_doubt of ['ask', 'resend']) {
    const { mock, home, relay } = await chat(t, 'discord', { timeout: '1s', on_doubt });
    mock.script.push('hang');
    relay('maybe');
    await home.run('run', '--once');
    const [{ state, retryable, needs_human, next_attempt }] = await home.json('dead');
    assert.deepEqual([state, retryable, needs_human, !next_attempt], ['in_doubt', true, on_doubt === 'ask', on_doubt === 'ask']);
  }
});

test('a refused connection is tried again by itself', async (t) => {
  const port = await freePort();
  const home = createHome(t, destination('team', services.discord.keys(`http://127.0.0.1:${port}`)));
  await home.start();
  assert.equal((await home.run('send', '--to', 'team', 'hello', '--wait', '1s')).code, 1);
  assert.deepEqual(await jobStates(home), ['retrying']);
  const mock = await mockHttp(t, services.discord.accepted, { port });
  await until(async () => (await jobStates(home))[0] === 'delivered');
  assert.equal(mock.requests.length, 1);
});

test('slack: not_in_channel says to invite the bot, and text is never a link or mention', async (t) => {
  const { mock, home, relay } = await chat(t, 'slack');
  mock.script.push({ json: { ok: false, error: 'not_in_channel' } });
  relay('Vec<T> & <!channel>');
  await home.run('run', '--once');
  const [{ state, error, remedy }] = await home.json('dead');
  assert.equal(state, 'refused');
  assert.match(`${error} ${remedy}`, /not_in_channel.*Invite.*#alerts.*retry/);
  assert.equal(mock.requests[0].json.text, 'Vec&lt;T&gt; &amp; &lt;!channel&gt;');
});

test('ntfy: the real server takes a long text in parts, and refuses a closed topic', { skip: withoutNtfy }, async (t) => {
  const ntfy = await startNtfy(t);
  const topic = (name) => destination(name, { type: 'ntfy', url: `${ntfy.url}/${name}` });
  const home = createHome(t, topic('open') + topic('private'));
  const text = 'ü'.repeat(3000);
  await home.ok('test', 'open');
  await home.ok('send', '--to', 'open', text);
  assert.equal((await ntfy.messages('open')).map(({ message }) => message).join(''), text);
  assert.equal((await home.run('send', '--to', 'private', 'hello')).code, 1);
  assert.deepEqual((await home.json('dead')).map(({ state, scope }) => [state, scope]), [['refused', 'destination']]);
});
