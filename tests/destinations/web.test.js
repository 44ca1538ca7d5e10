// What web services have in common: renewed secrets, what is blanked, proxies and time limits.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { createHome, destination, feedOf, freePort, log, mockHttp, outbox, rule, services, source, TOKEN, until } from '../support/index.js';

const FRESH = '123456:fresh-from-the-command';
/** Prints the expired token once, and the fresh one from then on. */
const rotating = (prefix = '') => ({ command: ['sh', '-c', `echo >> reads; [ $(wc -l < reads) = 1 ] && echo ${prefix}${TOKEN} || echo ${prefix}${FRESH}`] });
const wanting = (accepted) => (request) =>
  JSON.stringify(request).includes(FRESH) ? accepted : { status: 401, json: { ok: false, error: 'invalid_auth', errcode: 'M_UNKNOWN_TOKEN' } };

test('a secret is read again once after a 401, by every web destination', async (t) => {
  for (const name of ['discord', 'slack', 'telegram', 'matrix', 'ntfy', 'webhook', 'llm']) {
    const mock = await mockHttp(t, wanting(services[name].accepted));
    const secret = name === 'webhook' ? { headers: { Authorization: rotating() } } : { token: rotating() };
    const home = createHome(t, destination('it', { ...services[name].keys(mock.url), ...secret }));
    await home.ok('send', '--to', 'it', 'hello');
    assert.deepEqual([home.read('reads'), (await home.json('jobs'))[0].attempts], ['\n\n', 1], name);
  }
});

test('a secret is read again once after a 401, by the web sources', async (t) => {
  for (const [keys, json] of [
    [(url) => ({ type: 'matrix', homeserver: url }), { user_id: '@bot:example.org', next_batch: 's1' }],
    [(url) => ({ type: 'telegram', api_url: url }), { ok: true, result: [] }],
  ]) {
    const mock = await mockHttp(t, wanting({ json }));
    const home = createHome(t, source('it', { ...keys(mock.url), token: rotating(), allow: ['*'] }));
    await home.ok('run', '--once');
    assert.equal(home.read('reads'), '\n\n');
  }
});

test('a secret that is still the same after a 401 is not sent again', async (t) => {
  const mock = await mockHttp(t, wanting());
  const home = createHome(t, destination('it', { ...services.ntfy.keys(mock.url), token: { command: ['echo', TOKEN] } }));
  await home.run('send', '--to', 'it', 'hello');
  assert.deepEqual([(await home.json('jobs'))[0].state, mock.requests.length], ['refused', 1]);
});

test("ordinary words of an address or a header stay in a step's answer, and secrets do not", async (t) => {
  const hook = await mockHttp(t);
  const headers = { 'X-Env': 'prod', 'X-Routing-Key': 'product', 'Content-Type': 'application/json', 'X-Api-Key': 'sesame', Cookie: 'id=oatmeal-raisin', 'X-Team': { env: 'TEAM' } };
  const words = 'The product has notifications of order-updates in application/json';
  const step = destination('step', { type: 'command', run: ['echo', `${words}: sesame oatmeal-raisin falcons hT7kPq2LmX9vRw4Z`] });
  const url = `${hook.url}/notifications/order-updates/hT7kPq2LmX9vRw4Z`;
  const config = outbox() + destination('hook', { type: 'webhook', url, headers }) + step + rule('relay', 'hook', { via: 'step', text: '{{ result | trim }}' });
  const home = createHome(t, config, { env: { TEAM: 'falcons' } });
  await home.start();
  await home.ok('send', '--to', 'hook', 'so that its secrets are known');
  home.append('outbox.jsonl', { text: 'x' });
  await until(() => hook.requests.length === 2);
  assert.equal(hook.requests[1].json.text, `${words}: [secret] [secret] [secret] [secret]`);
});

test('a passphrase in an address or a header is blanked where its own service repeats it', async (t) => {
  const hook = await mockHttp(t, ({ path, headers }) => ({ status: 403, body: `No product at ${path} for ${headers['x-door']}` }));
  const headers = { 'X-Env': 'prod', 'X-Door': 'open-the-gate-now' };
  const home = createHome(t, destination('hook', { type: 'webhook', url: `${hook.url}/notifications/correct-horse-battery`, headers }));
  await home.run('send', '--to', 'hook', 'hello');
  assert.match((await home.json('jobs'))[0].error, /No product at \/notifications\/\[secret\] for \[secret\]/);
});

test('a reply that came in time while the process was stopped counts', async (t) => {
  const hook = await mockHttp(t, () => (hub.child.kill('SIGSTOP'), sleep(100, { status: 204 })));
  const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url, timeout: '2s', on_doubt: 'ask' }));
  const hub = await home.start();
  home.append('outbox.jsonl', { to: 'hook', text: 'hello' });
  await until(() => hook.requests[0]?.status);
  await sleep(2500);
  hub.child.kill('SIGCONT');
  const { state } = await until(async () => (await home.json('jobs')).find((job) => job.state !== 'sending'));
  assert.deepEqual([state, hook.requests.length], ['delivered', 1]);
});

/** A SOCKS 5 proxy that leads every name to one loopback port. `names` holds those that were asked for. */
async function socksProxy(t, port) {
  const names = [];
  const server = createServer(async (client) => {
    client.on('error', () => {});
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    const [request] = await once(client, 'data');
    names.push(request.subarray(5, -2).toString());
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    client.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { names, address: `127.0.0.1:${server.address().port}` };
}

test('feeds, posts and access tests all go through a SOCKS proxy from the environment', async (t) => {
  for (const [variable, scheme] of [['ALL_PROXY', 'socks5h'], ['all_proxy', 'socks']]) {
    const site = await mockHttp(t, feedOf('one'));
    const proxy = await socksProxy(t, site.port);
    const config = source('news', { type: 'feed', url: 'http://feed.test/', backfill: true }) + destination('hook', { type: 'webhook', url: 'http://hook.test/' });
    const home = createHome(t, config + rule('news', 'hook'), { env: { [variable]: `${scheme}://${proxy.address}/` } });
    assert.match((await home.ok('test', 'hook')).stdout, /hook.test accepts connections/);
    await home.ok('run', '--once');
    assert.deepEqual([proxy.names, site.requests.map(({ method }) => method)], [['hook.test', 'feed.test', 'hook.test'], ['GET', 'POST']]);
  }
});

test('an access test through an HTTP proxy claims only what it reached, and fails when the proxy is down', async (t) => {
  const proxy = await mockHttp(t);
  const home = createHome(t, destination('hook', { type: 'webhook', url: 'http://hook.test/' }));
  assert.match((await home.ok('test', 'hook', { env: { http_proxy: proxy.url } })).stdout, /The proxy for hook.test accepts/);
  assert.equal((await home.run('test', 'hook', { env: { http_proxy: `http://127.0.0.1:${await freePort()}` } })).code, 1);
  assert.deepEqual(proxy.requests, []);
});

test('a proxy that is down is named, by an access test and by a post', async (t) => {
  const home = createHome(t, destination('hook', { type: 'webhook', url: 'https://hook.test/' }));
  for (const scheme of ['http', 'socks5h', 'socks']) {
    const env = { HTTPS_PROXY: `${scheme}://me:proxy-password@127.0.0.1:${await freePort()}` };
    const { stdout } = await home.run('test', 'hook', { env });
    assert.match(stdout, /No connection to hook.test through the proxy.*Check the proxy's address/s);
    assert.doesNotMatch(stdout, /proxy-password/);
  }
  await home.run('send', '--to', 'hook', 'hello', '--wait', '1s', { env: { HTTPS_PROXY: `http://127.0.0.1:${await freePort()}` } });
  const [{ state, error }] = await home.json('jobs');
  assert.deepEqual([state, /through the proxy/.test(error)], ['retrying', true]);
});

test('a secret is not stored when a service repeats it decoded, encoded, or across the end of the quotation', async (t) => {
  const key = 'hT7kPq2LmX9vRw4ZhT7kPq2LmX9vRw4Z';
  const echo = ({ path, headers }) => `${decodeURIComponent(path)} ${headers.authorization} ${'word '.repeat(86)}${key}`;
  const hook = await mockHttp(t, (request) => ({ status: 400, body: echo(request) }));
  const url = `${hook.url.replace('//', '//me:hunter2pw@')}/h/aB3x9Kq?token=ab%2Bcd%2Fef12%3D`;
  const home = createHome(t, destination('hook', { type: 'webhook', url, headers: { 'X-Api-Key': key } }));
  await home.run('send', '--to', 'hook', 'hello');
  assert.match((await home.json('jobs'))[0].error, /: \/h\/\[secret\]\?token=\[secret\] Basic \[secret\] (word ){86}\)$/);
});

test('webhook: the access test says when a signing secret is not in the form that libraries expect', async (t) => {
  const hook = await mockHttp(t);
  const signed = (name, secret) => destination(name, { type: 'webhook', url: hook.url, secret });
  const home = createHome(t, signed('raw', 'c2VjcmV0IGtleQ==') + signed('usual', 'whsec_c2VjcmV0IGtleQ=='));
  assert.match((await home.ok('test', 'raw')).stdout, /whsec_ followed by base64/);
  assert.doesNotMatch((await home.ok('test', 'usual')).stdout, /whsec_/);
  assert.deepEqual(hook.requests, []);
});

test('llm: thoughts are not delivered, and an answer to a cut message is refused', async (t) => {
  const model = await mockHttp(t, { json: { choices: [{ message: { content: '<think>\nHm.\n</think>\n\nShort' } }], usage: { prompt_tokens: 2050 } } });
  const home = createHome(t, outbox() + destination('model', services.llm.keys(model.url)) + log + rule('relay', 'log', { via: 'model', text: '{{ result }}' }));
  home.append('outbox.jsonl', { text: 'A few words.' }, { text: 'Far too many words. '.repeat(2000) });
  await home.run('run', '--once');
  const [{ state, scope, error }] = await home.json('dead');
  assert.deepEqual([home.lines('log.txt'), state, scope], [['Short'], 'refused', 'message']);
  assert.match(error, /too long for the model.*2050 tokens/);
});

test('llm: of an answer in parts, only the text is delivered', async (t) => {
  const content = [{ type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] }, { type: 'text', text: 'Ye' }, { type: 'text', text: 's' }];
  const model = await mockHttp(t, { json: { choices: [{ message: { content } }] } });
  const home = createHome(t, outbox() + destination('model', services.llm.keys(model.url)) + log + rule('relay', 'log', { via: 'model', text: '{{ result }}' }));
  home.append('outbox.jsonl', { text: 'Is it?' });
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['Yes']);
});
