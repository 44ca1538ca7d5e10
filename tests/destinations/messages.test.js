// Titles, HTML, answers and files for commands, webhooks, models and folders.

import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';

import { FILES, fileArguments, jobStates } from '../support/files.js';
import { list, scans, shelf } from '../support/folders.js';
import { createHome, destination, mockHttp, outbox, rule, services, until } from '../support/index.js';

const node = (name, script, keys) => destination(name, { type: 'command', run: [process.execPath, '-e', script], ...keys });
const READ_INPUT = "const input = JSON.parse(fs.readFileSync(0, 'utf8'));";

test('command: gets the title and each file by a path with its extension', async (t) => {
  const script = `${READ_INPUT} fs.writeFileSync('input', JSON.stringify(input)); for (const { name, path } of input.files) fs.copyFileSync(path, name)`;
  const home = createHome(t, node('agent', script));
  await home.ok('send', '--to', 'agent', '--title', 'Invoice', 'Please pay', ...fileArguments(home, FILES));
  const { title, result, results, files } = JSON.parse(home.read('input'));
  assert.deepEqual([title, result, results], ['Invoice', null, {}]);
  assert.deepEqual(files.map(({ type, path }) => [type, path.slice(-4)]), [['application/pdf', '.pdf'], ['image/png', '.png']]);
  for (const [name, bytes] of Object.entries(FILES)) assert.deepEqual(readFileSync(home.path(name)), bytes);
});

test('a later step gets the answer before it, and the webhook gets only the message', async (t) => {
  const [model, hook] = [await mockHttp(t, services.llm.accepted), await mockHttp(t)];
  const prompt = 'After {{ result }}, {{ results.shout }} and {{ text }}: {{ message.text }}';
  const home = createHome(
    t,
    outbox() +
      node('shout', `${READ_INPUT} console.log(input.text.toUpperCase())`) +
      destination('model', { ...services.llm.keys(model.url), prompt }) +
      destination('hook', { type: 'webhook', url: hook.url }) +
      rule('relay', 'hook', { via: ['shout', 'model'], title: 'About {{ text }}', html: '<p>{{ text }}</p>' }),
  );
  home.append('outbox.jsonl', { text: 'a<b' });
  await home.ok('run', '--once');
  assert.deepEqual(model.requests[0].json.messages.map(({ content }) => content), ['After A<B, A<B and a<b: A<B', 'A<B']);
  const { text, title, html, result, results } = hook.requests[0].json;
  assert.deepEqual([text, title, html, result, results], ['Short', 'About a<b', '<p>a&lt;b</p>', undefined, undefined]);
});

test('webhook: a plain message has no further keys, and a file gets only the text', async (t) => {
  const hook = await mockHttp(t);
  const home = createHome(t, destination('hook', { type: 'webhook', url: hook.url }) + destination('log', { type: 'file', path: 'log.txt' }));
  await home.ok('send', '--to', 'hook', 'Hello');
  await home.ok('send', '--to', 'log', '--title', 'Title', 'Hello');
  assert.deepEqual([Object.keys(hook.requests[0].json), home.lines('log.txt')], [['id', 'rule', 'text', 'item'], ['Hello']]);
});

test('folder: a file that was sent and that its glob leaves out is a refusal', async (t) => {
  const home = createHome(t, destination('pdfs', { type: 'folder', path: 'out', glob: '*.pdf' }));
  for (const name of ['a.pdf', 'b.txt']) home.write(name, name);
  const { code } = await home.run('send', '--to', 'pdfs', '--file', home.path('a.pdf'), '--file', home.path('b.txt'), 'Both');
  const [job] = await home.json('jobs');
  assert.deepEqual([code, job.state, job.detail], [1, 'refused', 'b.txt']);
});

test("an outbox line's title does not change the text of a chat message", async (t) => {
  const chat = await mockHttp(t, services.discord.accepted);
  const home = createHome(t, outbox() + destination('team', services.discord.keys(chat.url)));
  home.append('outbox.jsonl', { to: 'team', title: 'Subject', text: 'Body' });
  await home.ok('run', '--once');
  assert.equal(chat.requests[0].json.content, 'Body');
});

test('webhook: parallel = 64 has 64 requests open at once, and uses their connections again', async (t) => {
  const waiting = [];
  let most = 0;
  // Nothing is answered until 64 requests wait.
  const wait = (resolve) => {
    most = Math.max(most, waiting.push(resolve));
    if (waiting.length === 64) for (const answer of waiting.splice(0)) answer({ status: 204 });
  };
  const hook = await mockHttp(t, () => new Promise(wait));
  const home = createHome(t, outbox() + destination('hook', { type: 'webhook', url: hook.url, parallel: 64 }) + rule('relay', 'hook'));
  home.append('outbox.jsonl', Array.from({ length: 320 }, (_, at) => ({ text: `${at}` })));
  await home.ok('run', '--once');
  assert.deepEqual([most, hook.requests.length, new Set(hook.requests.map(({ json }) => json.text)).size], [64, 320, 320]);
  const connections = new Set(hook.requests.map(({ port }) => port)).size;
  assert.ok(connections <= 128, `${connections} connections`);
});

test('command: parallel runs overlap', async (t) => {
  const meet = 'touch started.$$; until [ "$(ls started.* | wc -l)" -ge 3 ]; do sleep 0.05; done';
  const home = createHome(t, outbox() + destination('meet', { type: 'command', run: ['sh', '-c', meet], parallel: 3, timeout: '1m' }) + rule('relay', 'meet'));
  home.append('outbox.jsonl', ['a', 'b', 'c'].map((text) => ({ text })));
  await home.ok('run', '--once');
  assert.deepEqual(await jobStates(home), Array(3).fill('delivered'));
});

test('folder: saves the files of send, and leaves their originals', async (t) => {
  const home = createHome(t, shelf('a', { path: 'a/{{ message.title }}' }));
  await home.ok('send', '--to', 'a', '--title', '../Bills', 'Hello', ...fileArguments(home, FILES));
  for (const [name, bytes] of Object.entries(FILES)) assert.deepEqual(readFileSync(home.path('a', '_Bills', name)), bytes);
  assert.deepEqual([list(home, 'originals'), list(home, 'files')], [Object.keys(FILES), []]);
});

test('folder: with attach, a watched file is still moved once every folder has it', async (t) => {
  const home = createHome(t, scans() + shelf('a') + shelf('b') + rule('scans', ['a', 'b'], { attach: true }));
  home.write('in/scan.pdf', 'page');
  await home.ok('run', '--once');
  assert.deepEqual(['in', 'a', 'b'].map((name) => list(home, name)), [[], ['scan.pdf'], ['scan.pdf']]);
});

test('folder: with attach, a file that was deleted while its jobs waited is saved from its copy', async (t) => {
  const home = createHome(t, scans() + shelf('a') + shelf('b') + rule('scans', ['a', 'b'], { attach: true, approve: true }));
  home.write('in/scan.pdf', 'page');
  await home.start();
  await until(async () => (await jobStates(home)).length === 2);
  rmSync(home.path('in/scan.pdf'));
  await home.ok('approve', '--rule', 'scans to a,b');
  await until(async () => (await jobStates(home)).every((state) => state === 'delivered'));
  assert.deepEqual([home.read('a/scan.pdf'), home.read('b/scan.pdf')], ['page', 'page']);
  await until(() => list(home, 'files').length === 0, 'the copy to be removed');
});

test('folder: a file that attach leaves out is not saved', async (t) => {
  const home = createHome(t, scans() + shelf('a') + rule('scans', 'a', { attach: '*.pdf' }));
  for (const name of ['x.pdf', 'y.jpg']) home.write(`in/${name}`, name);
  await home.run('run', '--once');
  assert.deepEqual([list(home, 'in'), list(home, 'a')], [['y.jpg'], ['x.pdf']]);
});
