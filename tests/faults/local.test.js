// Paths that hang, a hub that is killed or stopped beside a command, and too few open files.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { isRunning, shell } from '../support/commands.js';
import { binary, createHome, destination, log, outbox, source, until } from '../support/index.js';

const state = async (home) => (await home.json('jobs', '--to', 'it'))[0]?.state;

/** Makes every open of these files hang, by a lease, until the process that it returns ends. */
async function hang(home, ...names) {
  const script = `
import fcntl, os, signal, sys, time
signal.signal(signal.SIGIO, signal.SIG_IGN)
for name in sys.argv[1:]:
    file = os.open(name, os.O_RDONLY)
    while True:
        try:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            break
        except BlockingIOError:
            time.sleep(0.01)
print("held", flush=True)
time.sleep(600)`;
  const holder = home.spawn(['-c', script, ...names], { program: 'python3', cwd: home.dir });
  await until(() => holder.stdout);
  return holder;
}

describe('local work', { concurrency: true }, () => {
  test('paths that hang are problems of their own, and delay nothing else', async (t) => {
    const far = source('far', { type: 'outbox', path: 'far.jsonl', every: '1s' }) + source('texts', { type: 'imessage', path: 'chat.db', allow: ['*'], every: '1s' });
    const home = createHome(t, outbox() + far + log + destination('it', { type: 'file', path: 'far.txt', timeout: '1s' }));
    for (const name of ['far.jsonl', 'far.txt', 'chat.db']) home.write(name, '');
    await home.start();
    const holder = await hang(home, 'far.jsonl', 'far.txt', 'chat.db', 'waybill.toml');
    home.append('outbox.jsonl', { to: 'it', text: 'late' });
    await home.ok('recheck');
    for (const name of ['config', 'it', 'far']) {
      await until(async () => /does not answer/.test((await home.component(name)).reasons[0].cause));
      await home.ok('send', '--to', 'log', name);
    }
    home.append('outbox.jsonl', { to: 'log', text: 'line' });
    await until(() => home.lines('log.txt').includes('line'));
    assert.equal(await state(home), 'retrying');

    await holder.kill();
    await until(async () => (await home.component('config')).state === 'running' && (await home.component('far')).state === 'running');
    await home.run('retry', '--all');
    await until(async () => (await state(home)) === 'delivered');
    assert.deepEqual(home.lines('far.txt'), ['late']);
  });

  // One child stays in the command's group, and one leaves it and its parent.
  const family = 'sleep 600 & echo $! >> pids; (setsid sleep 600 & echo $! >> pids); echo $$ >> pids; wait';

  test('a killed hub takes its command and the children along, before the next hub runs it', async (t) => {
    const again = 'for pid in $(cat pids); do grep -s "^State:.[^Z]" /proc/$pid/status; done > alive; exit 0';
    const home = createHome(t, outbox() + shell(`if [ -e pids ]; then ${again}; fi; ${family}`));
    const hub = await home.start();
    home.append('outbox.jsonl', { to: 'it', text: 'x' });
    await until(() => home.lines('pids').length === 3);
    await hub.kill();
    await home.run('retry', (await home.json('jobs'))[0].id);
    assert.deepEqual([await state(home), home.lines('alive'), home.lines('pids').filter(isRunning)], ['delivered', [], []]);
  });

  test('a time-out ends the children that left the group, and a finished command keeps its own', async (t) => {
    const home = createHome(t, shell(family, { timeout: '2s', on_doubt: 'ask' }));
    await home.run('send', '--to', 'it', 'x');
    assert.deepEqual([await state(home), home.lines('pids').length], ['in_doubt', 3]);
    await until(() => !home.lines('pids').some(isRunning));

    home.configure(shell('(for _ in $(seq 600); do [ -e go ] && exec touch lived; sleep 0.1; done) > /dev/null 2>&1 &'));
    await home.ok('send', '--to', 'it', 'x');
    home.write('go', '');
    await until(() => home.exists('lived'));
  });

  test('a command that ended in time while the hub was stopped is delivered', async (t) => {
    const home = createHome(t, outbox() + shell('echo x >> ran; kill -STOP $PPID', { timeout: '2s', on_doubt: 'ask' }));
    const hub = await home.start();
    home.append('outbox.jsonl', { to: 'it', text: 'x' });
    await until(() => /\) T/.test(readFileSync(`/proc/${hub.pid}/stat`, 'utf8')));
    // The stop has to outlast the time-out.
    await sleep(2500);
    hub.child.kill('SIGCONT');
    await until(async () => (await state(home)) !== 'sending');
    assert.deepEqual([await state(home), home.lines('ran')], ['delivered', ['x']]);
  });

  test('the limit on open files is raised, and reaching it refuses nothing', async (t) => {
    const home = createHome(t, shell('true') + log);
    const hub = home.spawn(['--nofile=256:2000', binary(), 'run'], { program: 'prlimit' });
    await until(() => hub.stderr.includes('Waybill is running'));
    assert.match(readFileSync(`/proc/${hub.pid}/limits`, 'utf8'), /open files +2000 +2000/);

    await home.ok('send', '--to', 'log', 'warms up');
    const limit = (soft) => execFileSync('prlimit', [`--pid=${hub.pid}`, `--nofile=${soft}:`]);
    limit(readdirSync(`/proc/${hub.pid}/fd`).length + 4);
    await home.run('send', '--to', 'it', 'x', '--wait', '1s');
    await until(async () => /open files/.test((await home.json('dead'))[0].error));
    assert.equal(await state(home), 'retrying');
    limit(2000);
    await home.run('retry', '--all');
    await until(async () => (await state(home)) === 'delivered');
  });
});
