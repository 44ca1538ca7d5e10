import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'node:test';

import { createHome, destination, outbox, until } from '../support/index.js';

function withPipe(t, keys) {
  const home = createHome(t, outbox() + destination('it', { type: 'file', path: 'pipe', ...keys }));
  execFileSync('mkfifo', [home.path('pipe')]);
  return home;
}

/** Starts a reader that has the pipe open before any writer comes, and then runs `script`. */
async function reader(home, script) {
  const start = 'import os, select, time\npipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)\nprint("open", flush=True)\nselect.select([pipe], [], [])\n';
  const started = home.spawn(['-c', start + script], { program: 'python3', cwd: home.dir });
  await until(() => started.stdout);
}

async function send(home) {
  await home.run('send', '--to', 'it', 'a whole line', '--wait', '4s');
  return (await home.json('jobs'))[0];
}

test('lines for a pipe wait until a program reads them', async (t) => {
  const home = withPipe(t);
  home.append('outbox.jsonl', ['one', 'two', 'x'.repeat(200_000)].map((text) => ({ to: 'it', text })));
  assert.match((await home.run('run', '--once')).stdout, /Nothing reads the pipe/);
  assert.deepEqual((await home.json('audit')).jobs, { retrying: 1, waiting: 2 });
  const loop = home.spawn(['-c', 'while [ "$(cat got | wc -l)" -lt 3 ]; do cat pipe >> got; done'], { program: 'sh', cwd: home.dir });
  await home.start();
  await home.run('retry', '--all');
  await loop.exited;
  assert.deepEqual(home.lines('got').map((line) => line.length), [3, 3, 200_000]);
  await until(async () => (await home.json('audit')).jobs.delivered === 3);
});

test('a reader that leaves or stalls has not got the line', async (t) => {
  for (const [script, state, cause] of [
    ['', 'retrying', /Nothing reads/],
    ['os.read(pipe, 3)', 'in_doubt', /read 3 of 13 bytes/],
    ['time.sleep(600)', 'in_doubt', /does not read/],
  ]) {
    const home = withPipe(t, { timeout: '2s', on_doubt: 'ask' });
    await reader(home, script);
    const job = await send(home);
    assert.equal(job.state, state);
    assert.match(job.error, cause);
  }
});

test('a path that can take no line is refused with its cause', async (t) => {
  const listen = (path) => new Promise((resolve) => {
    const server = createServer().listen(path, resolve);
    t.after(() => server.close());
  });
  for (const [make, cause] of [[mkdirSync, /is a folder/], [listen, /is a socket/], [(path) => symlinkSync(path, path), /links/]]) {
    const home = createHome(t, destination('it', { type: 'file', path: 'target' }));
    await make(home.path('target'));
    const job = await send(home);
    assert.equal(job.state, 'refused');
    assert.match(job.error, cause);
  }
});
