import assert from 'node:assert/strict';
import { test } from 'node:test';

import { answer, createHome, destination, outbox, rule, source } from '../support/index.js';

const url = 'http://127.0.0.1:1';
const api = (keys) => destination('it', { type: 'http', url, ...keys });

async function warnings(t, config) {
  const { code, stdout, stderr } = await createHome(t, config).run('check', '--json');
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).warnings;
}

test('{{ in an address or id that is no template is a warning, which never quotes it', async (t) => {
  const tag = 'sesame{{ fields.chat }}';
  for (const [key, keys, table = destination] of [
    ['chat', { type: 'telegram', token: '1:a', api_url: url, chat: '{{ chat_id }}' }],
    ['chat', { type: 'telegram', token: '1:a', api_url: url, chat: tag }],
    ['channel', { type: 'discord', token: 'a', api_url: url, channel: tag }],
    ['channel', { type: 'slack', token: 'a', api_url: url, channel: tag }],
    ['room', { type: 'matrix', homeserver: url, token: 'a', room: `#${tag}:example.org` }],
    ['url', { type: 'webhook', url: `${url}/${tag}` }],
    ['headers.X-Key', { type: 'webhook', url, headers: { 'X-Key': tag } }],
    ['model', { type: 'llm', url, model: tag, prompt: '{{ title }}' }],
    ['path', { type: 'file', path: tag }],
    ['move_to', { type: 'mailbox', move_to: tag }],
    ['run.1', { type: 'command', run: ['echo', tag] }],
    ['env.A', { type: 'command', run: ['echo'], env: { A: tag } }],
    ['json.a.secret', { type: 'http', url: `${url}/{{ id }}`, json: { a: { secret: tag }, b: '{{ id }}' } }],
    ['url', { type: 'feed', url: `${url}/${tag}` }, source],
  ]) {
    const found = await warnings(t, table('it', keys));
    assert.equal(found.length, 1, `${keys.type}: ${found}`);
    assert.match(found[0], new RegExp(`line \\d: \`${key}\` of \\w+\\.it: it is not a template`));
    assert.doesNotMatch(found[0], /sesame/);
  }
});

test('an address that is invalid for its {{ says that it is no template', async (t) => {
  for (const keys of [
    { type: 'matrix', homeserver: url, token: 'a', room: '{{ fields.room }}' },
    { type: 'telegram', token: '1:a', api_url: url, chat: '1', topic: '{{ fields.topic }}' },
    { type: 'smtp', host: '127.0.0.1', from: 'a@example.org', to: ['{{ sender }}'] },
  ]) {
    assert.match((await createHome(t, destination('it', keys)).run('check')).stderr, /; it is not a template/);
  }
});

test("a template, another program's braces and a password are no warning", async (t) => {
  for (const keys of [
    { type: 'folder', path: 'out/{{ sender }}', name: '{{ title }}', glob: '*.{{pdf,png},jpg}' },
    { type: 'smtp', host: '127.0.0.1', user: 'me', password: 'a{{b', from: 'a@example.org', to: 'b@example.org', subject: '{{ title }}' },
    { type: 'command', run: ['docker', 'inspect', '--format', '{{.Id}}'] },
    { type: 'http', url: `${url}/{{ id }}`, headers: { A: '{{ id }}' }, form: { a: '{{ id }}' } },
  ]) {
    assert.deepEqual(await warnings(t, destination('it', keys)), []);
  }
});

test("a step or a field that no rule gives a destination's template is a warning", async (t) => {
  const start = source('news', { type: 'feed', url }) + outbox() + answer('label', 'text');
  const about = (text, from, keys) => warnings(t, start + api({ body: text }) + rule(from, 'it', keys));
  assert.match((await about('{{ results.lable }}', 'news', { via: 'label' })).join(), /`body`.*no rule runs a step "lable"/);
  assert.match((await about('{{ result }}', 'news')).join(), /`result` is empty/);
  const asStep = (via) => warnings(t, start + answer('last', 'text') + api({ body: '{{ results.label }}' }) + rule('news', 'last', { via }));
  assert.match((await asStep(['it', 'label'])).join(), /no rule runs a step "label" before "it"/);
  assert.deepEqual(await asStep(['label', 'it']), []);
  assert.match((await about('{{ fields.list }}', 'news')).join(), /has `list` in its `fields`/);
  assert.deepEqual(await about("results.x {{ results.label ~ result ~ results['label'] }} {{ fields.list }}", 'relay', { via: 'label' }), []);
});

test('a request that is probably not what was meant is a warning', async (t) => {
  assert.match((await warnings(t, api({ method: 'get', json: { a: 1 } }))).join(), /ignore the body of a GET/);
  assert.match((await warnings(t, api({ json: { token: { keyring: 'todo' } } }))).join(), /`json.token`.*sent as data/);
  assert.match((await warnings(t, api({ json: { '"{{ id }}"': 1 } }))).join(), /it is not a template/);
  const scans = source('scans', { type: 'folder', path: 'in' });
  assert.match((await warnings(t, scans + api() + rule('scans', 'it', { attach: true }))).join(), /without its files.*no `files`/);
  assert.match((await warnings(t, scans + api({ files: 'f' }) + rule('scans', 'it'))).join(), /gets no file.*attach = true/);
  assert.deepEqual(await warnings(t, scans + api({ files: 'f' }) + rule('scans', 'it', { attach: true })), []);
  const perFile = outbox() + api({ files: 'f', request_per_file: true }) + answer('next', 'text') + rule('relay', 'next', { via: 'it' });
  assert.match((await warnings(t, perFile)).join(), /only the last reply is its answer/);
  const approved = (body) => warnings(t, outbox() + api({ body }) + rule('relay', 'it', { approve: true }));
  assert.match((await approved('{{ text }}')).join(), /does not use `message.text`/);
  assert.deepEqual(await approved('{{ message.text }}'), []);
});
