// What a `webhook` source takes, and from whom.

import assert from 'node:assert/strict';
import { createHmac, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { Webhook } from 'standardwebhooks';

import { createHome, destination, log, notUnderWine, Process, rule, source, until } from '../support/index.js';
import { HOOK_TOKEN, post, webhookHome } from '../support/webhook.js';

const bearer = { authorization: `Bearer ${HOOK_TOKEN}` };
const itemsById = async (home) => Object.fromEntries((await home.json('items', '--limit', '0')).map((item) => [item.id, item]));
const refusals = async (home) => (await home.json('status')).problems.find(({ id }) => id === 'requests:hook');

test('bodies as curl and other senders write them', notUnderWine('curl'), async (t) => {
  const { home, url } = await webhookHome(t);
  await home.start();
  const curl = async (args, input) => {
    const usual = ['-sS', '--noproxy', '*', '-w', '%{http_code}', '--oauth2-bearer', HOOK_TOKEN, url];
    const [reply, status] = (await new Process('curl', [...usual, ...args], { input }).exited).stdout.split('\n');
    return { status: Number(status), ...JSON.parse(reply) };
  };
  const typed = (type, bytes, ...more) => [['-H', `Content-Type: ${type}`, '--data-binary', '@-', ...more], bytes];
  const json = (bytes, ...more) => typed('application/json', bytes, ...more);
  const full = 'x'.repeat(1 << 20);
  const taken = [
    [[['--json', '{"text":"a","title":"b","n":1,"to":"log","from":"me","id":7}']], 'a', 'b', { n: 1, to: 'log', from: 'me', id: 7 }],
    [[['-d', ' {"text":"1+1=2 & 50%"}']], '1+1=2 & 50%'],
    [[['-d', 'text=caf%C3%A9+au+lait&title=T&tag=a&tag=b&tag=c&flag']], 'café au lait', 'T', { tag: ['a', 'b', 'c'], flag: '' }],
    [[['-d', 'Backup done, size=5G']], 'Backup done, size=5G'],
    [[['-d', 'https://example.org/?a=b']], 'https://example.org/?a=b'],
    [[['-d', '[warn] disk']], '[warn] disk'],
    [[['-F', 'text=two\r\nlines é', '-F', 'title=T', '-F', 'größe=', '-F', 'n=1']], 'two\r\nlines é', 'T', { größe: '', n: '1' }],
    [[['-X', 'POST']], null],
    [[['--json', JSON.stringify({ text: 'a', token: HOOK_TOKEN })]], 'a'],
    [json('\ufeff{"text":"mark"}\r\n'), 'mark'],
    [json(Buffer.from('\ufeff{"text":"wide é"}', 'utf16le')), 'wide é'],
    [typed('Application/CloudEvents+JSON; charset="UTF-8"', '{"text":"é"}', '-H', 'Transfer-Encoding: chunked'), 'é'],
    [typed('text/plain; charset=ISO-8859-1', Buffer.from('café', 'latin1')), 'café'],
    [typed('application/x-www-form-urlencoded; charset=windows-1252', 'text=caf%E9\n'), 'café'],
    [typed('text/plain', '{"text":"stays text"}'), '{"text":"stays text"}'],
    [typed('text/plain', full, '-H', 'Expect: 100-continue'), full],
    [json('[1, {"a": 2}]'), '[1, {"a": 2}]', null, { value: [1, { a: 2 }] }],
    [json('"word"'), 'word'],
    [json('{"text":21.5,"title":true}'), '21.5', 'true'],
    [json('{"text":{"a":1},"title":null}'), '{"a":1}', null, { text: { a: 1 } }],
  ];
  const ids = [];
  for (const [request] of taken) {
    const { status, item } = await curl(...request);
    assert.equal(status, 202, request[0].join(' '));
    ids.push(item);
  }
  const refused = [
    [json('{"text":'), 400, /not valid JSON/],
    [[['-d', "{'text': 'a'}"]], 400, /not valid JSON/],
    [typed('text/plain', Buffer.from('café', 'latin1')), 400, /UTF-8/],
    [typed('text/plain; charset=klingon', 'a'), 415, /charset/],
    [json(gzipSync('{}'), '-H', 'Content-Encoding: gzip'), 415, /compressed/],
    [[['-F', 'text=a', '-F', 'photo=@-;filename=a.jpg;type=image/jpeg'], randomBytes(99)], 415, /file/],
    [typed('multipart/form-data; boundary=b', 'text=a'), 400, /multipart/],
    [typed('multipart/form-data; boundary=b', '--b\r\nContent-Disposition: form-data; name="text"\r\n\r\ncut o'), 400, /multipart/],
    [typed('text/plain', `${full}x`), 413, /1 MB/],
    [typed('text/plain', full.repeat(3), '-H', 'Transfer-Encoding: chunked', '-H', 'Expect:'), 413, /1 MB/],
    [[[]], 405, /POST/],
  ];
  for (const [request, status, words] of refused) {
    const reply = await curl(...request);
    assert.deepEqual([reply.status, words.test(reply.error)], [status, true], `${request[0].join(' ')}: ${reply.error}`);
  }
  assert.equal((await post(url, full.repeat(8))).status, 413, 'a sender that does not wait still sees the answer');

  const items = await itemsById(home);
  assert.equal(Object.keys(items).length, taken.length);
  taken.forEach(([, text, title = null, fields = {}], index) => {
    const item = items[ids[index]];
    assert.deepEqual([item.text, item.title, item.fields, item.sender], [text, title, fields, null]);
  });
  assert.deepEqual(home.sql('items.db', 'SELECT id FROM items WHERE direct IS NOT NULL'), []);
  await until(async () => (await refusals(home)).consequence === `${refused.length + 1} requests to hook refused`);
});

test('a wrong token is counted in one row, outlasts a restart, is never stored, and can be dismissed', async (t) => {
  const { home, url } = await webhookHome(t);
  const hub = await home.start();
  const queries = [HOOK_TOKEN, encodeURIComponent(HOOK_TOKEN)].map((token) => post(`${url}?a=1&token=${token}`, 'ok', { authorization: 'Basic eDp5' }));
  const right = await Promise.all([...queries, post(url, 'ok', { authorization: `bearer  ${HOOK_TOKEN}` })]);
  assert.deepEqual(right.map(({ status }) => status), [202, 202, 202]);
  assert.equal((await fetch(`${url}favicon.ico`)).status, 404);
  await home.ok('status');

  for (let round = 0; round < 20; round += 1) {
    const wrong = [`${HOOK_TOKEN}x`, HOOK_TOKEN.slice(0, -1), 'guessed-it'].map((token) => post(url, 'no', { authorization: `Bearer ${token}` }));
    const replies = await Promise.all([...wrong, post(`${url}?token=`, 'no', {}), post(url, 'no', {})]);
    assert.deepEqual(replies.map(({ status }) => status), Array(5).fill(401));
  }
  assert.equal((await post(`${url}guessed-it`, 'no')).status, 404);
  await until(async () => (await refusals(home)).consequence === '101 requests to hook refused');
  const { stderr } = await hub.stop();

  const { detail, action } = await refusals(home);
  assert.equal(detail, '80: the token is wrong; 20: the token is missing; 1: no source on this address has that path');
  assert.deepEqual(home.sql('items.db', 'SELECT (SELECT count(*) FROM notices) AS notices, count(*) AS items FROM items'), [{ notices: 1, items: 3 }]);
  const kept = readdirSync(home.dir, { withFileTypes: true, recursive: true }).filter((each) => each.isFile() && each.name !== 'waybill.toml');
  const everything = stderr + kept.map((each) => readFileSync(`${each.parentPath}/${each.name}`, 'latin1')).join();
  assert.ok(!everything.includes('guessed-it') && !everything.includes(HOOK_TOKEN.slice(0, -1)));
  assert.match((await home.run('status')).stdout, new RegExp(`waybill dismiss ${action.id}`));
  await home.ok('dismiss', action.id);
  await home.start();
  await home.ok('status');
  await post(url, 'no', {});
  await until(async () => (await refusals(home)).consequence === '1 request to hook refused');
});

test('a repeat is the same item, also at the same moment and after a restart', async (t) => {
  const { home, url } = await webhookHome(t);
  const hub = await home.start();
  const names = ['Idempotency-Key', 'webhook-id', 'X-GitHub-Delivery'];
  const sendAll = () => Promise.all(names.map(async (name) => (await post(url, name, { ...bearer, [name]: `key of ${name}` })).item));
  const [first, ...repeats] = await Promise.all([sendAll(), sendAll(), sendAll()]);
  await until(() => home.lines('log.txt').length === 3);
  await hub.stop();
  await home.start();
  assert.deepEqual([...repeats, await sendAll()], [first, first, first]);
  const unnamed = [await post(url, 'same'), await post(url, 'same', { ...bearer, 'idempotency-key': '' })];
  assert.equal(new Set([...first, ...unnamed.map(({ item }) => item)]).size, 5);
  await until(() => home.lines('log.txt').length === 5);
  assert.equal((await home.json('audit')).items, 5);
});

test('signatures of the Standard Webhooks library', async (t) => {
  const secret = `whsec_${randomBytes(24).toString('base64')}`;
  const { home, url, config } = await webhookHome(t, { secret });
  await home.start();
  const body = '{"text":"signed é"}';
  const headers = (id, { key = secret, minutes = 0 } = {}) => {
    const time = new Date(Date.now() + minutes * 60_000);
    return { 'webhook-id': id, 'webhook-timestamp': `${Math.floor(time / 1000)}`, 'webhook-signature': new Webhook(key).sign(id, time, body) };
  };
  const send = async (sent, text = body) => {
    const { status, error } = await post(url, text, { 'content-type': 'application/json', ...sent });
    return error ? `${status} ${error}` : status;
  };
  const rotating = headers('b', { minutes: -3 });
  rotating['webhook-signature'] = `v1a,other v1,AAAA ${rotating['webhook-signature']}`;
  assert.deepEqual([await send(headers('a')), await send(headers('a', { minutes: 1 })), await send(rotating)], [202, 202, 202]);
  for (const minutes of [-6, 6]) assert.match(await send(headers('c', { minutes })), /^401 .*more than 5 minutes/);
  const forged = [[headers('c'), `${body} `], [{ ...headers('c'), 'webhook-id': 'd' }], [headers('c', { key: 'whsec_AAAA' })], [{ ...headers('c'), 'webhook-timestamp': '1' }]];
  for (const request of forged) assert.equal(await send(...request), '401 the signature is wrong');
  assert.match(await send({ authorization: `Bearer ${secret}` }), /^401 .*missing/);
  await until(() => home.lines('log.txt').join() === 'signed é,signed é');

  home.configure(config({ secret: secret.slice('whsec_'.length) }));
  await home.ok('recheck');
  assert.equal(await send(headers('without the prefix')), 202);
});

test("GitHub's signature, on its JSON and on its form", async (t) => {
  const secret = "It's a Secret to Everybody";
  const { home, url } = await webhookHome(t, { secret });
  await home.start();
  // The example in GitHub's "Validating webhook deliveries".
  const documented = { 'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17' };
  assert.deepEqual([(await post(url, 'Hello, World!', documented)).status, (await post(url, 'Hello, World?', documented)).status], [202, 401]);
  const event = JSON.stringify({ action: 'opened', issue: { title: 'A & B' } });
  for (const [type, body] of [['application/json', event], ['application/x-www-form-urlencoded', `payload=${encodeURIComponent(event)}`]]) {
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    const { item } = await post(url, body, { 'content-type': type, 'x-github-event': 'issues', 'x-hub-signature-256': signature });
    assert.deepEqual((await itemsById(home))[item].fields, { ...JSON.parse(event), github_event: 'issues' });
  }
});

test("one Waybill's destination reaches another's source", async (t) => {
  const { home, url } = await webhookHome(t, { secret: 'plain words' });
  await home.start();
  await createHome(t, destination('other', { type: 'webhook', url, secret: 'plain words' })).ok('send', '--to', 'other', 'Hello');
  await until(() => home.lines('log.txt').join() === 'Hello');
});

test('check names what is wrong with its keys', async (t) => {
  const hook = (name, keys) => source(name, { type: 'webhook', listen: '127.0.0.1:8787', token: 'sesame-1', ...keys });
  const home = createHome(t);
  for (const [config, words] of [
    [source('a', { type: 'webhook', listen: '127.0.0.1:8787' }), /`token` or `secret`/],
    [hook('a', { secret: 'sesame-2' }), /not both/],
    [hook('a', { token: ' ' }), /line 4: `token`.* empty/],
    [source('a', { type: 'webhook', listen: '127.0.0.1:8787', secret: 'whsec_!' }), /base64/],
    ...['8787', '127.0.0.1', '127.0.0.1:0', 'http://127.0.0.1:8787'].map((listen) => [hook('a', { listen }), /line 3: `listen`.*such as/]),
    [hook('a', { path: 'phone' }), /`path`.*start with \//],
    [hook('b', { path: '/x' }) + hook('a', { listen: 'localhost:8787', path: '/x/' }), /line 11: `path` of sources.a: "b" listens at/],
    [hook('a') + hook('b', { listen: '0.0.0.0:8787', path: '/b' }), /`listen` of sources.b: "a" has this port/],
  ]) {
    home.configure(config);
    const { code, stderr } = await home.run('check');
    assert.deepEqual([code, words.test(stderr)], [2, true], stderr);
  }
  home.configure(hook('a', { allow: ['me'] }) + hook('b', { enabled: false }) + log + rule('a', 'log'));
  const { stdout, stderr } = await home.ok('check');
  assert.match(stdout + stderr, /the items of a webhook have no sender/);
});
