import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { createHome, destination, log, mockHttp, outbox, root, rule, source, until } from '../support/index.js';

const base = outbox() + log;

test('mistakes exit 2 and name their line', async (t) => {
  const ticks = source('ticks', { type: 'schedule', cron: '0 7 * * *' });
  for (const [config, line, words] of [
    [base.replace('path', 'paht'), 'paht', /paht/],
    [base.replace('"file"', '"fiel"'), 'fiel', /fiel/],
    [`${base}[sources.x\n`, '[sources.x', /./],
    [outbox({ every: 'soon' }), 'soon', /soon/],
    [base + rule('relay', 'lgo', { name: 'r' }), 'lgo', /lgo/],
    [base + rule('relay', 'log', { when: "'x' in titel" }), 'titel', /titel/],
    [base + ticks + rule('ticks', 'log', { text: '{{ fields.nope }}' }), 'nope', /nope/],
    [base + rule('relay', 'log', { when: "title | matches('(')" }), 'matches', /regular expression/],
  ]) {
    const { code, stdout, stderr } = await createHome(t, config).run('check');
    assert.equal(code, 2, config);
    assert.match(stdout + stderr, words);
    assert.match(stdout + stderr, new RegExp(`line ${config.split('\n').findIndex((each) => each.includes(line)) + 1}\\b`));
  }
});

test('a running hub applies a change, and keeps the last good configuration through a bad one', async (t) => {
  const home = createHome(t, base);
  await home.start();
  home.configure(base + rule('relay', 'log', { text: 'new {{ text }}' }) + destination('marker', { type: 'file', path: 'x' }));
  await until(() => home.component('marker'));
  home.configure(`${base}colour = "red"\n`);
  await until(async () => /line 9.*colour|colour.*line 9/.test((await home.component('config')).reasons[0].cause));
  home.append('outbox.jsonl', { text: 'line' });
  await until(() => home.lines('log.txt').includes('new line'));
  home.configure(base);
  await until(() => home.ok('status'));
});

test('edits keep comments and line endings, in a file as Windows saves it', async (t) => {
  const text = `\ufeff# Top\n${outbox()}allow = [\n  "a@example.org", # first\n]\n# End\n`.replaceAll('\n', '\r\n');
  const home = createHome(t, text);
  await home.ok('allow', 'relay', 'b@example.org');
  await home.ok('allow', 'relay', 'B@Example.org');
  assert.equal(home.read('waybill.toml').match(/b@example/gi).length, 1);
  await home.ok('disallow', 'relay', 'b@example.org');
  assert.equal(home.read('waybill.toml'), text);
});

test('secrets from the environment and a command reach the service, and no file or output', async (t) => {
  const hook = await mockHttp(t, ({ headers }) => ({ status: 401, json: { message: `bad ${headers.a} ${headers.b}` } }));
  const headers = { A: { env: 'TOKEN_A' }, B: { command: ['sh', '-c', 'echo planted-$((6 * 7))-secret'] } };
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url, headers }), { env: { TOKEN_A: 'planted-1-secret' } });
  const hub = await home.start();
  let output = '';
  for (const args of [['send', '--to', 'hook', 'x'], ['dead', '--json'], ['status', '--json'], ['test', 'hook']]) {
    output += JSON.stringify(await home.run(...args));
  }
  output += JSON.stringify(await hub.stop());
  assert.deepEqual([hook.requests[0].headers.a, hook.requests[0].headers.b], ['planted-1-secret', 'planted-42-secret']);
  const files = readdirSync(home.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  output += files.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1')).join();
  assert.match(output, /bad /);
  assert.doesNotMatch(output, /planted-\d/);
});

test('a missing keyring is a reason that clears by itself', async (t) => {
  const desktop = await createDesktop(t, { tray: false, notifications: false });
  const hook = await mockHttp(t);
  const home = desktop.createHome(destination('hook', { type: 'webhook', url: { keyring: 'hook' } }));
  await desktop.startKeyring();
  await home.ok('secret', 'set', 'hook', { input: `${hook.url}\n` });
  await desktop.keyring.kill();
  await home.start();
  assert.equal((await home.run('send', '--to', 'hook', 'x', '--wait', '1s')).code, 1);
  await until(async () => /keyring/i.test((await home.component('hook')).reasons[0].cause));
  await desktop.startKeyring();
  await until(() => hook.requests.length === 1 && home.ok('status'));
});

test('every configuration in the manual is valid', async (t) => {
  const pages = ['README.md', ...readdirSync(join(root, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`)];
  const examples = pages.flatMap((page) => [...readFileSync(join(root, page), 'utf8').matchAll(/^```toml\n(.*?)^```$/gms)]);
  assert.ok(examples.length > 10);
  for (const [, config] of examples) {
    const { code, stdout, stderr } = await createHome(t, config).run('check');
    assert.equal(code, 0, `${config}${stdout}${stderr}`);
  }
});
