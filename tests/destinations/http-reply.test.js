// What an `http` destination makes of a reply.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';

import { fileArguments, jobStates } from '../support/files.js';
import { createHome, destination, freePort, log, mockHttp, outbox, passWith, rule, until } from '../support/index.js';

const api = (url, keys) => destination('api', { type: 'http', url, json: { text: '{{ message.text }}' }, ...keys });
const HUGE = { json: { id: 1, padding: 'x'.repeat(2 << 20) } };

/** The states of a message that gets `reply` and of the one after it, and the first one's error. */
async function outcome(t, reply, keys, path = '/tasks') {
  const mock = await mockHttp(t, { json: { id: 1, data: { id: 1 } } });
  mock.script.push(reply);
  const home = createHome(t, outbox() + api(mock.url + path, keys) + rule('relay', 'api'));
  await passWith(home, 'first', 'second');
  const [second, first] = await home.json('jobs');
  return { states: `${first.state} ${second.state}`, error: first.error, first };
}

test('each status has its outcome, and only what concerns every message blocks the next', async (t) => {
  for (const [reply, expected, path] of [
    [{ status: 201, body: 'made' }, 'delivered delivered'],
    [{ status: 204 }, 'delivered delivered'],
    [HUGE, 'delivered delivered'],
    [{ status: 503 }, 'retrying waiting'],
    [{ status: 400 }, 'refused delivered'],
    [{ status: 431 }, 'refused delivered'],
    [{ status: 401 }, 'refused blocked'],
    [{ status: 403 }, 'refused blocked'],
    [{ status: 302, headers: { location: '/elsewhere' } }, 'refused blocked'],
    [{ status: 404 }, 'refused blocked'],
    [{ status: 404 }, 'refused delivered', '/lists/{{ text }}'],
    [{ status: 504 }, 'in_doubt delivered'],
    ['cut', 'in_doubt delivered'],
  ]) {
    assert.equal((await outcome(t, reply, {}, path)).states, expected, `${reply.status} ${path}`);
  }
});

test("a file of a type that the service does not take blocks no other message", async (t) => {
  const mock = await mockHttp(t);
  mock.script.push({ status: 415 });
  const home = createHome(t, destination('api', { type: 'http', url: mock.url, files: 'file' }));
  for (const name of ['a.exe', 'b.pdf']) await home.run('send', '--to', 'api', 'text', ...fileArguments(home, { [name]: name }));
  assert.deepEqual(await jobStates(home), ['refused', 'delivered']);
});

test('a wait that the service names is kept', async (t) => {
  const { states, first } = await outcome(t, { status: 429, headers: { 'retry-after': '7200' } });
  assert.equal(states, 'retrying waiting');
  assert.ok(new Date(first.next_attempt) - Date.now() > 3_600_000, first.next_attempt);
});

test('no connection is tried again', async (t) => {
  const home = createHome(t, outbox() + api(`http://127.0.0.1:${await freePort()}`) + rule('relay', 'api'));
  await passWith(home, 'first');
  assert.deepEqual(await jobStates(home), ['retrying']);
});

test('`ok` refuses a reply that it can read, and any other is a doubt', async (t) => {
  for (const [ok, reply, state, words] of [
    ['reply.id is defined', { body: '\ufeff{"id": 0}\n' }, 'delivered'],
    ['reply.id is defined', { json: { error: 'no such list' } }, 'refused', /does not pass `ok`.*no such list/],
    ['reply.id is not none', { json: { error: 'no such list' } }, 'refused'],
    ['reply.data.id != none', { json: { error: 'no such list' } }, 'refused'],
    ['reply.error is none', { json: {} }, 'delivered'],
    ["reply.error==None and reply.rule != 'a != none'", { json: { rule: 'a is not none' } }, 'delivered'],
    ['reply.data.id', { json: { errors: [] } }, 'refused'],
    ['reply.id is defined', { body: '<h1>Sign in</h1>' }, 'in_doubt', /not the JSON.*Sign in/],
    ['reply.id is defined', { status: 204 }, 'in_doubt', /empty/],
    ['not reply.error', { status: 204 }, 'delivered'],
    ['reply.id is defined', HUGE, 'in_doubt', /too large/],
    ['reply.id + 1 > 0', { json: { id: 'a' } }, 'in_doubt', /`ok` fails/],
    ['status == 200', { status: 204 }, 'refused'],
    ['status == 200', HUGE, 'delivered'],
    ["body != 'no'", { body: 'no\n' }, 'refused'],
  ]) {
    const { states, error } = await outcome(t, reply, { ok });
    assert.equal(states, `${state} delivered`, ok);
    if (words) assert.match(error, words);
  }
});

test('a doubt waits for a person after POST and PATCH, and is resent after other methods', async (t) => {
  for (const [keys, resends] of [[{}, false], [{ method: 'PATCH' }, false], [{ method: 'PUT' }, true], [{ method: 'DELETE' }, true], [{ on_doubt: 'resend' }, true]]) {
    const { first } = await outcome(t, 'cut', keys);
    assert.deepEqual([first.state, first.next_attempt !== null], ['in_doubt', resends], JSON.stringify(keys));
  }
});

test('a reply that breaks off is no answer, and one that comes before the files is no receipt', async (t) => {
  const raw = async (reply, end) => {
    const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.pause()[end](reply)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    server.on('connection', (socket) => t.after(() => socket.destroy()));
    t.after(() => server.close());
    return `http://127.0.0.1:${server.address().port}`;
  };
  const half = createHome(t, outbox() + log + api(await raw('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nnot', 'end')) + rule('relay', 'log', { via: 'api' }));
  await passWith(half, 'first');
  assert.deepEqual([await jobStates(half), half.exists('log.txt')], [['in_doubt'], false]);

  const url = await raw('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n', 'write');
  const early = createHome(t, destination('api', { type: 'http', url, files: 'file' }));
  await early.run('send', '--to', 'api', 'text', '--wait', '2s', ...fileArguments(early, { 'large.bin': 30 << 20 }));
  assert.match((await early.json('dead'))[0].error, /answered before it had the files/);
});

test('a rejected secret is read again once, wherever it stands', async (t) => {
  const mock = await mockHttp(t, ({ json }) => ({ status: json.key === 'read-2' ? 200 : 401 }));
  const counting = { command: ['sh', '-c', 'echo >> reads; echo read-$(wc -l < reads)'] };
  const home = createHome(t, api(mock.url, { json: { key: { secret: counting } } }));
  await home.ok('send', '--to', 'api', 'hello');
  await home.run('send', '--to', 'api', 'hello');
  assert.deepEqual([mock.requests.map(({ json }) => json.key), await jobStates(home)], [['read-1', 'read-2', 'read-3', 'read-4'], ['delivered', 'refused']]);
});

test("as a step, its reply's body is the answer, also after the step is renamed", async (t) => {
  const mock = await mockHttp(t, ({ path }) => ({ json: { id: 17, self: mock.url + path } }));
  const find = destination('find', { type: 'http', method: 'GET', url: `${mock.url}/people/search`, form: { name: '{{ text }}' } });
  const json = { found: '{{ results.find | fromjson | tojson }}' };
  const home = createHome(t, outbox() + find + api(`${mock.url}/people/{{ (results.find | fromjson).id }}`, { json }) + rule('relay', 'api', { via: 'find' }));
  await home.ok('rename', 'find', 'look-up');
  assert.deepEqual((await home.json('check')).warnings, []);
  await passWith(home, 'Pat');
  const { path, json: sent } = mock.requests[1];
  assert.deepEqual([path, sent], ['/people/17', { found: { id: 17, self: `${mock.url}/people/search?name=Pat` } }]);
  await home.ok('preview');
  assert.equal(mock.requests.length, 2);
});

test("an answer keeps the ids that the request names, and is read in the reply's character set", async (t) => {
  const ids = ['3f2b8c1e-77aa-4c0d-9e51-0b6d2f8a4c19', '123456789012345678', '6X7rM8997g3RQmvh'];
  const headers = { 'content-type': 'text/plain; charset=iso-8859-1' };
  const mock = await mockHttp(t, { headers, body: Buffer.from(`März ${ids} hT7kPq2LmX9vRw4Z`, 'latin1') });
  const url = `${mock.url}/hooks/hT7kPq2LmX9vRw4Z/projects/${ids[0]}/tasks?channelId=${ids[1]}`;
  const find = destination('find', { type: 'http', url, form: { section_id: ids[2] } });
  const home = createHome(t, outbox() + find + log + rule('relay', 'log', { via: 'find' }));
  await passWith(home, 'first');
  assert.deepEqual(home.lines('log.txt'), [`März ${ids} [secret]`]);
});

test('with `parallel`, requests overlap', async (t) => {
  const mock = await mockHttp(t, () => until(() => mock.requests.length >= 3).then(() => ({ json: {} })));
  const home = createHome(t, outbox() + api(mock.url, { parallel: 3 }) + rule('relay', 'api'));
  await passWith(home, 'a', 'b', 'c');
  assert.deepEqual(await jobStates(home), Array(3).fill('delivered'));
});
