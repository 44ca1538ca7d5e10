import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, quietNow, recorder } from '../support/index.js';

test('send reads standard input when the text is left out or is -', async (t) => {
  const home = createHome(t, log);
  await home.ok('send', '--to', 'log', '-', { input: 'hi\n' });
  await home.ok('send', '--to', 'log', { input: '\ufefftwo\nlines\r\n' });
  assert.deepEqual((await home.json('jobs')).map(({ text }) => text), ['two\nlines', 'hi']);
});

test('a text may begin with a dash, and one that looks like an option is pointed out', async (t) => {
  const home = createHome(t, log);
  const options = ['--stdin', '-t', '--subject=Two words', '--jsno'];
  for (const option of options) {
    const { code, stderr } = await home.run('send', '--to', 'log', option, { input: 'hi' });
    assert.deepEqual([code, stderr.includes(option)], [0, true]);
  }
  const texts = ['-5 degrees', '-5', '- milk', '--> done', '--force was used'];
  for (const text of texts) await home.ok('send', '--to', 'log', text);
  await home.ok('send', '--to', 'log', '--', '--stdin');
  assert.deepEqual(home.lines('log.txt'), [...options, ...texts, '--stdin']);
});

test('standard input that is no message is refused with its cause', async (t) => {
  const home = createHome(t, log);
  for (const [input, cause] of [['\n', /empty/], [Buffer.from('é', 'latin1'), /UTF-8/], [Buffer.from('hi', 'utf16le'), /UTF-8/], ['x'.repeat(2 ** 20 + 1), /1 MB/]]) {
    const { code, stderr } = await home.run('send', '--to', 'log', { input });
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
  assert.deepEqual(await home.json('items'), []);
});

for (const withHub of [false, true]) {
  const how = withHub ? 'through a hub' : 'with no hub';

  test(`send carries a title and files ${how}`, async (t) => {
    const home = createHome(t, recorder('out'));
    if (withHub) await home.start();
    home.write('in/a.txt', 'first');
    home.write('in/b c.txt', 'second');
    await home.ok('send', '--to', 'out', '--title', '-5 outside', '--file', 'a.txt', '--file', 'b c.txt', { input: 'body\n', cwd: home.path('in') });
    await home.ok('send', '--to', 'out', '--file', home.path('in/a.txt'), { input: '' });
    assert.deepEqual(home.records('out.jsonl').map(({ title, text, files }) => [title ?? null, text, files]), [
      ['-5 outside', 'body', { 'a.txt': 'first', 'b c.txt': 'second' }],
      [null, '', { 'a.txt': 'first' }],
    ]);
  });

  test(`a repeated id sends nothing, and reports on the first message ${how}`, async (t) => {
    const home = createHome(t, log + destination('broken', { type: 'command', run: ['false'] }));
    if (withHub) await home.start();
    const send = (to, text) => home.json('send', '--to', to, '--id', 'night-1', text);
    const [first, second] = [await send('log', 'one'), await send('log', 'two')];
    assert.deepEqual([first.repeated, second.repeated, second.job, second.delivered], [false, true, first.job, true]);
    assert.deepEqual(home.lines('log.txt'), ['one']);

    assert.equal((await send('broken', 'three')).repeated, false);
    const { code, stdout } = await home.run('send', '--to', 'broken', '--id', 'night-1', 'three');
    assert.equal(code, 1);
    assert.match(stdout, /used before.*\n.*refused/);
    assert.equal((await home.json('items')).length, 2);
  });

  test(`send says at once that quiet hours hold its message ${how}`, async (t) => {
    const home = createHome(t, destination('log', { type: 'file', path: 'log.txt', quiet: quietNow() }));
    if (withHub) await home.start();
    const { code, stdout } = await home.run('send', '--to', 'log', '--wait', '30m', 'later');
    assert.equal(code, 1);
    assert.match(stdout, /Not delivered to log: on hold for quiet hours/);
    const { state, hold, delivered, next_attempt } = await home.json('send', '--to', 'log', 'later');
    assert.deepEqual([state, hold, delivered, new Date(next_attempt) > new Date(), home.lines('log.txt')], ['on_hold', 'quiet', false, true, []]);
  });
}

test('send saves nothing when a file, title or id is wrong', async (t) => {
  const home = createHome(t, recorder('out') + log);
  for (const [args, cause] of [
    [['--file', home.path('missing.pdf')], /missing\.pdf cannot be read/],
    [['--file', home.dir], /not a plain file/],
    [['--id', ' '], /--id is empty/],
    [['--title', '--json'], /--title has no value/],
  ]) {
    const { code, stderr } = await home.run('send', '--to', 'out', 'text', ...args);
    assert.deepEqual([code, cause.test(stderr)], [2, true], stderr);
  }
  assert.match((await home.run('send', '--to', 'log', 'text', '--file', home.path('waybill.toml'))).stderr, /cannot carry files/);
  assert.deepEqual(await home.json('items'), []);
});
