// What an `http` destination sends.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { FILES, fileArguments, formOf, jobStates } from '../support/files.js';
import { createHome, destination, log, mockHttp, outbox, passWith, rule } from '../support/index.js';

const HOSTILE = '../a/b?c=d&e#f %2e "q" \\ {{ id }} +\r\nX-Evil: 1 März 語';

/** `keys` is TOML, in which API stands for the mock's address. */
async function api(t, keys, { rules = rule('relay', 'api'), env } = {}) {
  const mock = await mockHttp(t);
  const config = outbox() + log + destination('api', `type = "http"\n${keys.replaceAll('API', mock.url)}`) + rules;
  return { mock, home: createHome(t, config, { env }) };
}

test('a value stays a value in the path, the query, a header and JSON', async (t) => {
  const { mock, home } = await api(t, `url = "API/lists/{{ text }}/x{{ text | urlencode }}?q={{ text }}&z=1#{{ text }}"
headers = { X-Title = "<{{ text }}>", X-Level = 3 }
json = { content = "{{ message.text }}", deep = [{ also = "({{ text }})" }] }`);
  await passWith(home, HOSTILE);
  const [{ method, path, headers, json }] = mock.requests;
  const url = new URL(path, mock.url);
  assert.deepEqual([method, url.pathname.split('/').map(decodeURIComponent)], ['POST', ['', 'lists', HOSTILE, `x${HOSTILE}`]]);
  assert.deepEqual([...url.searchParams], [['q', HOSTILE], ['z', '1']]);
  assert.equal(Buffer.from(headers['x-title'], 'latin1').toString(), `<${HOSTILE.replace('\r\n', ' ')}>`);
  assert.deepEqual([headers['x-evil'], headers['x-level'], headers['content-type']], [undefined, '3', 'application/json']);
  assert.deepEqual(json, { content: HOSTILE, deep: [{ also: `(${HOSTILE})` }] });
  const [job] = await home.json('jobs');
  assert.deepEqual([job.state, job.id], ['delivered', headers['idempotency-key']]);
});

test('a value that would lead to another resource refuses only its own message', async (t) => {
  const { mock, home } = await api(t, 'method = "delete"\nurl = "API/lists/{{ fields.list }}?a={{ title }}"');
  const refused = ['..', '.', '', null, undefined, 'x'.repeat(70_000)];
  await passWith(home, ...[...refused, '/', '%2e%2e', '...', 7].map((list) => ({ text: 'x', list })));
  assert.deepEqual(mock.requests.map(({ method, path }) => `${method} ${path}`), ['%2F', '%252e%252e', '...', '7'].map((end) => `DELETE /lists/${end}?a=`));
  assert.deepEqual(await jobStates(home), [...refused.map(() => 'refused'), ...Array(4).fill('delivered')]);
  const errors = (await home.json('dead')).map(({ error }) => error).join('\n');
  for (const words of [/only dots/, /is empty/, /no such value, at `fields.list`/, /longer than 65000 bytes/]) assert.match(errors, words);
});

test("JSON keeps TOML's types, and `tojson` gives a value its own", async (t) => {
  const { mock, home } = await api(t, `url = "API"
[destinations.api.json]
fixed = [2, 1.5, true, 2026-03-01, 2026-03-01T08:00:00Z, {}, [], "{# as it is #}"]
text = "{{ fields.count }}"
number = "{{ fields.count | int | tojson }}"
list = "{{ fields.tags|tojson }}"
none = "{{ fields.absent | tojson }}"
joined = "{{ text ~ text | tojson }}"
inside = "is {{ fields.tags | tojson }}"
data = { secret = true }
[[destinations.api.json.rows]]
lines = """{{ text }}
"""`);
  await passWith(home, { text: '[', count: '12', tags: ['a', 1] });
  assert.deepEqual(mock.requests[0].json, {
    fixed: [2, 1.5, true, '2026-03-01', '2026-03-01T08:00:00Z', {}, [], '{# as it is #}'],
    text: '12', number: 12, list: ['a', 1], none: null, joined: '[[', inside: 'is ["a", 1]', data: { secret: true }, rows: [{ lines: '[\n' }],
  });
});

test('a form, a form in a GET, a plain body and no body', async (t) => {
  const sent = async (keys) => {
    const { mock, home } = await api(t, `url = "API/in?a=1"\n${keys}`);
    await home.ok('send', '--to', 'api', HOSTILE);
    return mock.requests[0];
  };
  const form = 'form = { text = "{{ message.text }}", level = 2, tag = ["a", "b"] }';
  const fields = [['text', HOSTILE], ['level', '2'], ['tag', 'a'], ['tag', 'b']];
  const posted = await sent(form);
  assert.deepEqual([posted.headers['content-type'], [...new URLSearchParams(posted.body)]], ['application/x-www-form-urlencoded', fields]);
  const got = await sent(`method = "GET"\n${form}`);
  assert.deepEqual([got.body, [...new URLSearchParams(got.path.slice(3))]], ['', [['a', '1'], ...fields]]);
  const plain = await sent('body = "{{ message.text }}\\n"');
  assert.deepEqual([plain.headers['content-type'], plain.body], ['text/plain; charset=utf-8', `${HOSTILE}\n`]);
  const own = await sent('body = "a,b"\nheaders = { Content-Type = "text/csv", Idempotency-Key = "mine" }');
  assert.deepEqual([own.headers['content-type'], own.headers['idempotency-key']], ['text/csv', 'mine']);
  assert.equal((await sent('')).headers['content-length'], '0');
});

test('a secret is sent as it is, and is in no store, log or output when the service repeats it', async (t) => {
  const env = { HEADER: 'head-{{ title }}-er', INNER: 'in"ner & {{ id }}/ü', TOKEN: 'bearer-of-news' };
  const pieces = ['head-', 'ner &', 'ner+%26', 'bearer-of', 'written-out', 'hT7kPq2LmX9vRw4Z'];
  for (const [body, read] of [
    ['json = { a = [{ secret = { env = "INNER" } }], b = { secret = "written-out {{" } }', ({ json }) => [json.a[0], json.b]],
    ['form = { a = { env = "INNER" }, password = "written-out" }', ({ body }) => [...new URLSearchParams(`${body}+{{`).values()]],
  ]) {
    const keys = `url = "API/hT7kPq2LmX9vRw4Z/{{ text }}"\ntoken = { env = "TOKEN" }\nheaders = { X-Door = { env = "HEADER" } }\n${body}`;
    const { mock, home } = await api(t, keys, { env, rules: rule('relay', 'log', { via: 'api' }) });
    const echo = (status) => ({ path, headers, body }) => ({ status, body: `${path} ${headers.authorization} ${headers['x-door']} ${body}` });
    mock.script.push(echo(400), echo(200));
    const { stdout, stderr } = await passWith(home, 'one', 'two');
    const [request] = mock.requests;
    assert.deepEqual([request.headers['x-door'], request.headers.authorization, ...read(request)], [env.HEADER, `Bearer ${env.TOKEN}`, env.INNER, 'written-out {{']);
    assert.match(home.read('log.txt'), /^\/\[secret\]\/two Bearer \[secret\] \[secret\] /);
    const files = ['queue.db', 'queue.db-wal', 'items.db', 'waybill.log', 'log.txt'].filter((name) => home.exists(name));
    const kept = [stdout, stderr, ...files.map((name) => readFileSync(home.path(name), 'latin1'))].join();
    assert.deepEqual(pieces.filter((piece) => kept.includes(piece)), []);
  }
});

test('a stored address is no template', async (t) => {
  const { mock, home } = await api(t, 'url = { env = "ADDRESS" }');
  await home.ok('send', '--to', 'api', 'hello', { env: { ADDRESS: `${mock.url}/{{text}}` } });
  assert.equal(mock.requests[0].path, '/%7B%7Btext%7D%7D');
});

test('files go in one multipart form, or in one each', async (t) => {
  const keys = 'url = "API"\nform = { title = "{{ message.title }}" }\nfiles = "document"';
  const files = { ...FILES, 'empty.txt': Buffer.alloc(0) };
  const together = await api(t, keys);
  await together.home.ok('send', '--to', 'api', '--title', 'Bills', 'text', ...fileArguments(together.home, files));
  const [{ bytes, headers }] = together.mock.requests;
  const form = await new Response(bytes, { headers: { 'content-type': headers['content-type'] } }).formData();
  const arrived = await Promise.all(form.getAll('document').map(async (file) => [file.name, Buffer.from(await file.arrayBuffer())]));
  assert.deepEqual([form.get('title'), arrived, headers['content-length']], ['Bills', Object.entries(files), `${bytes.length}`]);

  const { mock, home } = await api(t, `${keys}\nrequest_per_file = true`);
  mock.script.push({ json: {} }, { status: 413, body: 'too large' });
  await home.run('send', '--to', 'api', '--title', 'Bills', 'text', ...fileArguments(home, FILES));
  assert.deepEqual(await jobStates(home), ['refused']);
  await home.ok('retry', '--all');
  const forms = await Promise.all(mock.requests.map(formOf));
  assert.deepEqual(forms.map(({ title, document }) => `${title} ${document.name}`), ['Bills Rechnung März.pdf', 'Bills photo.png', 'Bills photo.png']);
  assert.equal(new Set(mock.requests.map(({ headers }) => headers['idempotency-key'])).size, 2);
});

test('without `files`, a message with files is not sent', async (t) => {
  const { mock, home } = await api(t, 'url = "API"\njson = { text = "{{ message.text }}" }');
  const { code, stderr } = await home.run('send', '--to', 'api', 'text', ...fileArguments(home, FILES));
  assert.match(stderr, /cannot carry files/);
  assert.deepEqual([code === 0, mock.requests], [false, []]);
});

test('`test` reads the secrets and connects, and makes no request', async (t) => {
  const { mock, home } = await api(t, 'url = "API/{{ text }}"\nheaders = { X-Key = { env = "KEY" } }\njson = { a = { secret = { env = "INNER" } } }');
  assert.match((await home.run('test', 'api', { env: { KEY: 'fine' } })).stdout, /INNER is not set/);
  assert.match((await home.run('test', 'api', { env: { KEY: 'two\nlines', INNER: 'fine' } })).stdout, /holds a line break/);
  assert.match((await home.ok('test', 'api', { env: { KEY: 'fine', INNER: 'fine' } })).stdout, /accepts connections[^]*No request was made/);
  assert.deepEqual(mock.requests, []);
});

test('a request that cannot be meant is a mistake in the configuration', async (t) => {
  const url = 'url = "http://127.0.0.1:1/"\n';
  const servers = ['{{ url }}', 'http://{{ text }}/', 'http://127.0.0.1{{ text }}', 'http://127.0.0.1:{{ text }}/', 'http://127.0.0.1:1{{ text }}', 'http:///{{ text }}', 'http://a:{{ text }}@127.0.0.1/', 'http{% if text %}s{% endif %}://127.0.0.1/'];
  for (const [keys, words] of [
    ...servers.map((server) => [`url = "${server}"`, /line 3: `url`.*scheme, host and port cannot be templates/]),
    ['url = "ftp://127.0.0.1/"', /must start with https/],
    ['url = "http://127.0.0.1:1/{{ titel }}"', /`titel` is not a field/],
    [`${url}method = "PSOT"`, /one of POST, PUT/],
    [`${url}json = { a = [{ b = "{{ message.txt }}" }] }`, /line 4: `json.a.0.b`.*`txt` is not a part of the message/],
    [`${url}json = "{}"`, /must be a table/],
    [`${url}json = { a = nan }`, /no such number/],
    [`${url}json = { a = { secret = { keyrng = "x" } } }`, /did you mean `keyring`/],
    [`${url}json = {}\nform = {}`, /only one of/],
    [`${url}json = {}\nfiles = "f"`, /files go in a `form`/],
    [`${url}method = "GET"\nfiles = "f"`, /cannot carry files/],
    [`${url}request_per_file = true`, /needs `files`/],
    [`${url}form = { a = [[1]] }`, /`form.a`.*must be a string/],
    [`${url}headers = { Host = "{{ text }}" }`, /host cannot be a template/],
    [`${url}headers = { Content-Length = "1" }`, /sets the Content-Length header itself/],
    [`${url}headers = { Authorization = "sesame{{open" }`, /^(?![^]*(sesame|open))[^]*belongs in the keyring/],
    [`${url}token = "sesame"\nheaders = { authorization = "x" }`, /`token` sets this header/],
    [`${url}ok = "replay.id"`, /`replay` is not a part of the reply; there are reply/],
    [`${url}ok = "{{ reply.id }}"`, /leave out/],
    [`${url}ok = "reply.id is defind"`, /no test `defind`/],
  ]) {
    const { code, stderr } = await createHome(t, destination('api', `type = "http"\n${keys}`)).run('check');
    assert.equal(code, 2, keys);
    assert.match(stderr, words);
  }
});
