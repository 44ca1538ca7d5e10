// How programs are found, started and ended on Windows.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, mockHttp, nodeCommand, outbox, passWith, rule, states, until, windowsOnly } from '../support/index.js';
import { consoleProgram } from '../support/platform.js';

const command = (name, run, keys) => destination(name, { type: 'command', run, ...keys });
/** What the command wrote to the file `seen`. */
const seenBy = async (home, to) => {
  await home.ok('send', '--to', to, 'hello');
  return home.read('seen').trim();
};

/** Starts a process that outlives the script, and writes its id to the file `pid`. */
const LEAVE_CHILD = `const child = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600000)'], { detached: true, stdio: 'ignore', cwd: os.tmpdir() });
  child.unref(); fs.writeFileSync('pid', child.pid + '\\n');`;
const HANG = 'setTimeout(() => {}, 600000)';

async function childOf(t, home) {
  const pid = Number(await until(() => home.lines('pid')[0], 'the child to start'));
  t.after(() => isAlive(pid) && process.kill(pid));
  return pid;
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('a bare name finds a .cmd file, for a command, its check and a secret', windowsOnly, async (t) => {
  const hook = await mockHttp(t);
  const home = createHome(t, command('tool', ['tool', 'a b', 'c&d']) + command('relative', ['./my tools/tool']) + destination('hook', { type: 'webhook', url: { command: ['address'] } }));
  // As npm installs them: a script for Unix, and one for Windows beside it.
  home.write('my tools/tool', '#!/bin/sh\n');
  home.write('my tools/tool.cmd', '@>seen echo got %1 %2\r\n');
  home.write('my tools/address.bat', `@echo ${hook.url}/hook\r\n`);
  const pathName = Object.keys(home.env).find((name) => /^path$/i.test(name));
  home.env[pathName] += `;${home.path('my tools')}`;

  assert.match((await home.ok('test', 'tool')).stdout, /my tools\\tool\.cmd exists/);
  assert.equal(await seenBy(home, 'tool'), 'got "a b" "c&d"');
  assert.equal(await seenBy(home, 'relative'), 'got');
  await home.ok('send', '--to', 'hook', 'hello');
  assert.deepEqual(hook.requests.map(({ path }) => path), ['/hook']);
});

test("a command's own Path and PATHEXT choose the file, and a script without its interpreter is refused", windowsOnly, async (t) => {
  const home = createHome(t);
  home.configure(command('tool', ['tool'], { env: { Path: home.path('bin'), PathExt: '.JS;.CMD;.BAT' } }) + command('script', ['.\\bin\\tool.js']));
  for (const extension of ['js', 'bat', 'cmd']) home.write(`bin/tool.${extension}`, `@>seen echo ${extension}\r\n`);
  assert.equal(await seenBy(home, 'tool'), 'cmd');
  for (const args of [['test', 'script'], ['send', '--to', 'script', 'hello']]) {
    const { code, stdout } = await home.run(...args);
    assert.deepEqual([code, /cannot be started[^]*the program that runs it first/.test(stdout)], [1, true], stdout);
  }
});

test('a command and a secret get a console of their own, without a window', windowsOnly, async (t) => {
  const describe = [consoleProgram(), 'describe'];
  const step = outbox() + command('console', describe) + log + rule('relay', 'log', { via: 'console', text: '{{ result }}' });
  const secret = command('secret', nodeCommand("fs.writeFileSync('seen', process.env.SEEN)"), { env: { SEEN: { command: describe } } });
  const home = createHome(t, step + secret);
  await passWith(home, 'hello');
  assert.deepEqual(home.records('log.txt'), [{ window: false, processes: 1 }]);
  assert.deepEqual(JSON.parse(await seenBy(home, 'secret')), { window: false, processes: 1 });
});

test('an exit code says done, later, failed, or that the program crashed', windowsOnly, async (t) => {
  const codes = { done: 0, later: 75, failed: -1, crashed: 0xc0000005 | 0 };
  const home = createHome(t, Object.entries(codes).map(([name, code]) => command(name, ['cmd', '/c', 'exit', `${code}`], { on_doubt: 'ask' })).join(''));
  await home.start();
  for (const name of Object.keys(codes)) await home.run('send', '--to', name, '--wait', '0s', 'hello');
  await until(async () => (assert.deepEqual(await states(home), ['done delivered', 'later retrying', 'failed refused', 'crashed in_doubt']), true));
});

test('a timeout ends the children of a command', windowsOnly, async (t) => {
  const home = createHome(t, command('slow', nodeCommand(LEAVE_CHILD + HANG), { timeout: '10s', on_doubt: 'ask' }));
  await home.start();
  const sent = home.json('send', '--to', 'slow', 'hello');
  const pid = await childOf(t, home);
  await until(() => !isAlive(pid), 'the child to end');
  assert.equal((await sent).state, 'in_doubt');
});

test('a killed hub takes the children of a running command with it', windowsOnly, async (t) => {
  const home = createHome(t, command('slow', nodeCommand(LEAVE_CHILD + HANG)));
  const hub = await home.start();
  await home.run('send', '--to', 'slow', '--wait', '0s', 'hello');
  const pid = await childOf(t, home);
  await hub.kill();
  await until(() => !isAlive(pid), 'the child to end');
});

test('what a finished command leaves running is spared', windowsOnly, async (t) => {
  const home = createHome(t, command('starter', nodeCommand(LEAVE_CHILD)));
  await home.ok('send', '--to', 'starter', 'hello');
  assert.ok(isAlive(await childOf(t, home)));
});
