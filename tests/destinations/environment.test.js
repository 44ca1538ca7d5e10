// The `env` of a command.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, outbox, passWith, rule } from '../support/index.js';

const script = (code, env) => destination('script', { type: 'command', run: ['sh', '-c', code], env });

test('a command gets its variables, and only those that are secrets are blanked in its answer', async (t) => {
  const env = { MODE: 'careful', PORT: 8080, LITERAL: '{{ title }}', API_TOKEN: 'sesame', DOOR: { env: 'STORED' } };
  const code = 'echo "$MODE $PORT $LITERAL $API_TOKEN $DOOR $STORED" | tee seen';
  const home = createHome(t, outbox() + log + script(code, env) + rule('relay', 'log', { via: 'script' }), { env: { STORED: 'falcons' } });
  await passWith(home, 'hello');
  assert.deepEqual(home.lines('seen'), ['careful 8080 {{ title }} sesame falcons falcons']);
  assert.deepEqual(home.lines('log.txt'), ['careful 8080 {{ title }} [secret] [secret] [secret]']);
});

test('a command does not run while one of its secrets cannot be read', async (t) => {
  const home = createHome(t, script('echo "$DOOR" > seen', { DOOR: { env: 'STORED' } }));
  assert.match((await home.run('test', 'script')).stdout, /STORED is not set/);
  await home.run('send', '--to', 'script', 'hello', '--wait', '1s');
  const [{ state, error }] = await home.json('dead');
  assert.deepEqual([state, home.exists('seen')], ['retrying', false]);
  assert.match(error, /STORED is not set/);
  await home.ok('retry', '--all', { env: { STORED: 'falcons' } });
  assert.deepEqual(home.lines('seen'), ['falcons']);
});

test("a command is looked for in its own PATH, by `test` too", async (t) => {
  const home = createHome(t);
  home.write('tools/only-here', '#!/bin/sh\necho ran > seen\n', { mode: 0o755 });
  home.configure(destination('script', { type: 'command', run: ['only-here'], env: { PATH: home.path('tools') } }));
  await home.ok('test', 'script');
  await home.ok('send', '--to', 'script', 'hello');
  assert.deepEqual(home.lines('seen'), ['ran']);
});

test('a variable that cannot be set is a mistake in the configuration', async (t) => {
  for (const [env, words] of [
    [{ '"A=B"': 'x' }, /name cannot be empty or hold =/],
    [{ WAYBILL_RUN: 'x' }, /sets this variable itself/],
    [{ A: ['x'] }, /`env.A`.*must be a string/],
    [{ A: { keyrng: 'x' } }, /did you mean `keyring`/],
  ]) {
    const { code, stderr } = await createHome(t, script('true', env)).run('check');
    assert.equal(code, 2);
    assert.match(stderr, words);
  }
});
