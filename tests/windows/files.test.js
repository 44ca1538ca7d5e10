// Paths, locked files and the rotation of an open outbox on Windows.

import assert from 'node:assert/strict';
import { closeSync, constants, fsyncSync, openSync, renameSync, writeSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, log, nodeCommand, outbox, rule, source, until, windowsOnly } from '../support/index.js';

const RELAY = outbox() + log + rule('relay', 'log', { text: '{{ text }}' });
const line = (text) => `${JSON.stringify({ text })}\r\n`;
const logged = (home, ...texts) => until(() => (assert.deepEqual(home.lines('log.txt'), texts), true), `the log to hold ${texts}`, { timeout: 90_000 });

/** Opens a file as Excel does, keeping every other program out. Gives the function that closes it. */
function lock(home, name) {
  const UV_FS_O_EXLOCK = 0x10000000;
  const file = openSync(home.path(name), constants.O_RDWR | UV_FS_O_EXLOCK);
  return () => closeSync(file);
}

test('a path may have either slash, a drive, ~, spaces, any letters and over 260 characters', windowsOnly, async (t) => {
  const home = createHome(t);
  const long = `${'long folder name/'.repeat(18)}log.txt`;
  const paths = { back: 'a\\b\\log.txt', forward: 'a/c/log.txt', drive: home.path('Zoë 語', 'log.txt'), user: '~\\log.txt', long };
  const echo = destination('echo', { type: 'command', run: nodeCommand('fs.writeFileSync("seen", process.argv[1])', '~\\notes') });
  home.configure(Object.entries(paths).map(([name, path]) => destination(name, { type: 'file', path })).join('') + echo);
  home.env.USERPROFILE = home.path('user');
  for (const name of [...Object.keys(paths), 'echo']) await home.ok('send', '--to', name, name);
  const written = ['a/b/log.txt', 'a/c/log.txt', 'Zoë 語/log.txt', 'user/log.txt', long].flatMap((path) => home.lines(path));
  assert.deepEqual(written, Object.keys(paths));
  assert.equal(home.read('seen'), home.path('user', 'notes'));
});

test('a home has one hub, however its path is spelled, and a kill frees it', windowsOnly, async (t) => {
  const home = createHome(t, log);
  const hub = await home.start();
  const env = { WAYBILL_HOME: home.dir.toUpperCase().replaceAll('\\', '/') };
  assert.match((await home.run('run', { env })).stderr, /already running/);
  await home.ok('send', '--to', 'log', 'through the hub', { env });
  await hub.kill();
  await home.start();
  await home.ok('send', '--to', 'log', 'after the kill');
  assert.deepEqual(home.lines('log.txt'), ['through the hub', 'after the kill']);
});

test('a message waits while another program locks its file, and is then written once', windowsOnly, async (t) => {
  const home = createHome(t, log);
  home.write('log.txt', '');
  await home.start();
  const unlock = lock(home, 'log.txt');
  await home.run('send', '--to', 'log', '--wait', '0s', 'hello');
  await until(async () => /Close the program that has it open/.test(JSON.stringify(await home.json('jobs'))));
  unlock();
  await logged(home, 'hello');
  await until(() => home.sql('queue.db', 'SELECT stage FROM jobs')[0].stage === 'delivered');
});

test('a locked outbox is a problem that names its cause, and no line is lost', windowsOnly, async (t) => {
  const home = createHome(t, RELAY);
  home.write('outbox.jsonl', line('one'));
  const unlock = lock(home, 'outbox.jsonl');
  const { code, stdout } = await home.run('run', '--once');
  unlock();
  assert.deepEqual([code, /outbox\.jsonl is locked by another program/.test(stdout)], [1, true], stdout);
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['one']);
});

test('a file that is still locked in a watched folder is taken once it is free', windowsOnly, async (t) => {
  const home = createHome(t, source('scans', { type: 'folder', path: 'in', backfill: true }) + log + rule('scans', 'log', { text: '{{ title }}' }));
  home.write('in/locked.pdf', 'first');
  home.write('in/free.pdf', 'second');
  const unlock = lock(home, 'in/locked.pdf');
  await home.start();
  await logged(home, 'free.pdf');
  await until(async () => /locked\.pdf waits until another program closes it/.test((await home.component('scans')).progress));
  unlock();
  await logged(home, 'free.pdf', 'locked.pdf');
});

test('an outbox is rotated under a running hub while its writer keeps it open', windowsOnly, async (t) => {
  const home = createHome(t, RELAY);
  const writer = openSync(home.path('outbox.jsonl'), 'a');
  const write = (text) => (writeSync(writer, line(text)), fsyncSync(writer));
  await home.start();
  write('one');
  await logged(home, 'one');
  renameSync(home.path('outbox.jsonl'), home.path('outbox.jsonl.1'));
  write('two');
  home.write('outbox.jsonl', line('three'));
  await logged(home, 'one', 'two', 'three');
  write('four');
  home.append('outbox.jsonl', { text: 'five' });
  await logged(home, 'one', 'two', 'three', 'four', 'five');
  closeSync(writer);
  assert.deepEqual((await home.json('status')).problems, []);
});

test('a new outbox that begins like the rotated one is a new file', windowsOnly, async (t) => {
  const home = createHome(t, RELAY);
  home.write('outbox.jsonl', line('done'));
  await home.ok('run', '--once');
  // NTFS gives the second file the birth time of the first, since it takes its name within seconds.
  home.append('outbox.jsonl', { text: 'late' });
  renameSync(home.path('outbox.jsonl'), home.path('yesterday.jsonl'));
  home.write('outbox.jsonl', line('done'));
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['done', 'late', 'done']);
});

test('a Windows path in double quotes gets advice', async (t) => {
  const home = createHome(t, '[destinations.log]\ntype = "file"\npath = "C:\\Users\\me\\log.txt"\n');
  const { code, stderr } = await home.run('check');
  assert.deepEqual([code, /single quotes/.test(stderr)], [2, true], stderr);
});
