import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, log } from '../support/index.js';

test('send reads standard input when the text is left out or is -', async (t) => {
  const home = createHome(t, log);
  await home.ok('send', '--to', 'log', '-', { input: 'hi\n' });
  await home.ok('send', '--to', 'log', { input: '\ufefftwo\nlines\r\n' });
  assert.deepEqual((await home.json('jobs')).map(({ text }) => text), ['two\nlines', 'hi']);
});

test('a text may begin with a dash, and a mistyped option is no text', async (t) => {
  const home = createHome(t, log);
  for (const option of ['--stdin', '-t', '--title=Two words', '--jsno']) {
    const { code, stderr } = await home.run('send', '--to', 'log', option, { input: 'hi' });
    assert.deepEqual([code, stderr.includes(option)], [2, true]);
  }
  const texts = ['-5 degrees', '-5', '- milk', '--> done', '--force was used'];
  for (const text of texts) await home.ok('send', '--to', 'log', text);
  await home.ok('send', '--to', 'log', '--', '--stdin');
  assert.deepEqual(home.lines('log.txt'), [...texts, '--stdin']);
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
