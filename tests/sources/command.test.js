// A `command` source: which lines are new, and what a failing run does.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, rule, source, until } from '../support/index.js';

const config = (keys) => source('it', { type: 'command', run: ['cat', 'printed'], ...keys }) + log + rule('it', 'log', { text: '{{ text }}' });
const script = (text, keys) => config({ run: ['sh', '-c', text], ...keys });

/** Makes a pass in which these lines are printed, and gives the texts that it sent. A string is a line's text. */
async function printing(home, ...lines) {
  const before = home.lines('log.txt').length;
  home.write('printed', lines.map((line) => `${JSON.stringify(typeof line === 'string' ? { text: line } : line)}\n`).join(''));
  await home.run('run', '--once');
  return home.lines('log.txt').slice(before);
}

test('a line is new if the last run did not print it, and an id is new only once', async (t) => {
  const home = createHome(t, config());
  assert.deepEqual(await printing(home, 'a', { id: 1, text: 'one' }), []);
  assert.deepEqual(await printing(home, 'b', 'a', { id: '1', text: 'one, edited' }, { id: 2, text: 'two' }), ['b', 'two']);
  assert.deepEqual(await printing(home, 'b'), []);
  assert.deepEqual(await printing(home, 'a', 'b', { id: 2, text: 'two' }), ['a']);
  assert.deepEqual([await printing(home), await printing(home, 'a', 'c', 'c')], [[], ['a', 'c', 'c']]);
  assert.deepEqual(await printing(createHome(t, config({ backfill: true })), 'a'), ['a']);
});

test('`to` is only a field, a bad line blocks nothing, and line endings make no difference', async (t) => {
  const home = createHome(t, config() + destination('other', { type: 'file', path: 'other.txt' }));
  await printing(home, 'old');
  const line = JSON.stringify({ text: 'new', title: 'T', from: 'me', to: 'other', n: 1 });
  home.write('printed', Buffer.concat([Buffer.from('\ufeff{"text":"old"}\r\n\r\nplain words\r\n'), Buffer.from('{"text":"café"}\r\n', 'latin1'), Buffer.from(line)]));
  for (let pass = 0; pass < 2; pass += 1) await home.run('run', '--once');
  const [item, latin, plain, ...rest] = await home.json('items');
  assert.deepEqual([item.title, item.sender, item.fields, rest.length], ['T', 'me', { to: 'other', n: 1 }, 1]);
  assert.deepEqual([home.lines('log.txt'), home.exists('other.txt'), plain.reason], [['new'], false, 'unreadable']);
  assert.match(`${plain.detail} ${latin.detail}`, /Line 3 of the output of cat is not valid JSON.* Line 4 .* not UTF-8/);
});

test('a program that prints no JSON is a problem from its first run on', async (t) => {
  const home = createHome(t, config());
  home.write('printed', 'plain words\n{"text":"old"}\n');
  for (let pass = 0; pass < 2; pass += 1) await home.run('run', '--once');
  assert.deepEqual((await home.json('items')).map(({ state }) => state), ['dropped', 'baseline']);
  assert.match((await home.run('status')).stdout, /Line 1 of the output of cat is not valid JSON/);
});

test('a failing run is a health reason until one succeeds, and nothing that it printed counts', async (t) => {
  const home = createHome(t, script('cat printed; . ./then', { timeout: '2s' }));
  home.write('then', '');
  await printing(home, 'a');
  for (const [then, words] of [
    ['echo no such host >&2; exit 3', /sh failed.*exit status: 3: no such host/s],
    ['kill -9 $$', /sh failed.*signal: 9/s],
    ['sleep 600', /sh timed out/],
    ['yes', /more than the limit of 1 MB/],
    ['head -c 1048577 /dev/zero', /more than the limit of 1 MB/],
    ['seq 100001', /100,000 lines/],
  ]) {
    home.write('then', then);
    home.write('printed', '{"text":"b"}\n');
    const { code, stdout } = await home.run('run', '--once');
    assert.deepEqual([code, words.test(stdout), home.lines('log.txt')], [1, true, []], stdout);
  }
  home.write('then', '');
  assert.deepEqual(await printing(home, 'a', 'b'), ['b']);
  await home.ok('run', '--once');

  home.configure(config({ run: ['./missing'] }));
  assert.match((await home.run('run', '--once')).stdout, /missing cannot be started/);
  home.configure(config({ timeout: '0s' }));
  assert.match((await home.run('check')).stderr, /`timeout` of sources.it: must be more than 0s/);
});

test('a long first run is all baseline, also when its commit fails half-way', async (t) => {
  const home = createHome(t, '');
  const lines = Array.from({ length: 1200 }, (_, index) => `${index}`);
  await home.ok('run', '--once');
  home.sql('items.db', "CREATE TRIGGER crash BEFORE INSERT ON contents WHEN new.item > 700 BEGIN SELECT RAISE(ABORT, 'crash'); END", { write: true });
  home.configure(config());
  await printing(home, ...lines);
  assert.equal((await home.json('audit')).items, 500);
  home.sql('items.db', 'DROP TRIGGER crash', { write: true });
  assert.deepEqual([await printing(home, ...lines), await printing(home, ...lines, 'new')], [[], ['new']]);
  assert.equal((await home.json('audit')).baseline, 1200);
});

test('an edited command goes on if it overlaps, and otherwise offers its lines for replay', async (t) => {
  const home = createHome(t, config());
  await printing(home, 'a', { id: 1, text: 'one' });
  home.configure(script('cat printed'));
  assert.deepEqual(await printing(home, 'a', 'b'), ['b']);
  home.configure(script('cat ./printed'));
  assert.deepEqual(await printing(home, { id: 1, text: 'reworded' }, 'c'), ['c']);
  await home.ok('rename', 'it', 'renamed');
  assert.deepEqual(await printing(home, 'c', 'd'), ['d']);
  home.configure(config().replaceAll('"it"', '"renamed"').replace('sources.it', 'sources.renamed'));
  assert.deepEqual(await printing(home, 'x'), []);
  await home.ok('replay', '--source', 'renamed');
  assert.equal(home.lines('log.txt').at(-1), 'x');
});

test('it gets its variables, leaks no secret, and runs only when it is due', async (t) => {
  const env = { GREETING: 'Hello', KEY: { env: 'THE_SECRET' } };
  const print = 'echo run >> runs; printf \'{"text":"%s %s","deep":["%s"]}\\n\' "$GREETING" "$KEY" "$KEY"';
  const home = createHome(t, script(print, { env, backfill: true, every: '1h' }), { env: { THE_SECRET: 'hunter2-of-the-test' } });
  for (const args of [['check'], ['preview'], ['test', 'it'], ['send', '--to', 'log', 'sent']]) await home.ok(...args);
  assert.deepEqual(home.lines('runs'), []);
  const hub = await home.start();
  await until(async () => (await home.json('audit')).jobs.delivered === 2);
  await hub.stop();
  assert.deepEqual([home.lines('log.txt'), home.lines('runs')], [['sent', 'Hello [secret]'], ['run']]);
  assert.deepEqual((await home.json('items'))[0].fields, { deep: ['[secret]'] });
});

test('disabling it ends a run that is under way', async (t) => {
  const slow = (keys) => script('echo $$ > pid; exec sleep 600', keys);
  const home = createHome(t, slow());
  await home.start();
  const [pid] = await until(() => home.lines('pid').length > 0 && home.lines('pid'));
  home.configure(slow({ enabled: false }));
  await until(() => (assert.throws(() => process.kill(Number(pid), 0)), true), 'the program to end');
});
