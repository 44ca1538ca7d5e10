// A folder's `name` and `copy`.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { fileArguments, jobStates } from '../support/files.js';
import { list, scans, shelf } from '../support/folders.js';
import { createHome, rule } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';

test('a new name is one safe name, which keeps the extension and overwrites nothing', async (t) => {
  for (const [name, title, files, expected] of [
    ['{{ message.title }}', '../../a/b: c', ['scan.pdf'], ['_.._a_b_ c.pdf']],
    ['{{ message.title }}', 'run.exe', ['scan.pdf'], ['run.exe.pdf']],
    ['{{ message.title }}', 'Bill.PDF', ['scan.pdf'], ['Bill.pdf']],
    ['{{ message.title }}', '..', ['scan.pdf'], ['scan.pdf']],
    ['{{ message.title }}.txt', '..', ['notes.md'], ['notes.txt']],
    ['{{ message.title }}', 'x'.repeat(400), ['scan.pdf'], [`${'x'.repeat(196)}.pdf`]],
    ['{{ message.text }} v1.2', 'x', ['a.pdf', 'b.pdf', 'c.tar.gz', 'README'], ['two lines v1.2', 'two lines v1.2 (2).pdf', 'two lines v1.2.pdf', 'two lines v1.2.tar.gz']],
    ['{{ message.title }} {{ file.name }}', 'May', ['a.pdf', 'b.png'], ['May a.pdf', 'May b.png']],
    ['{{ message.title }} from example.com', 'Bill', ['scan.pdf'], ['Bill from example.com.pdf']],
    ['{{ message.title }} notes.txt', 'May', ['a.md'], ['May notes.txt']],
    ['{{ file.name }}.done', 'x', ['a.pdf'], ['a.pdf.done']],
    ['{{ file.stem }} old', 'x', ['a.pdf'], ['a old.pdf']],
  ]) {
    const home = createHome(t, shelf('out', { name }));
    await home.ok('send', '--to', 'out', '--title', title, 'two\nlines\n', ...fileArguments(home, Object.fromEntries(files.map((file) => [file, file]))));
    assert.deepEqual(list(home, 'out'), expected);
  }
});

test('a name that fails on an item leaves its file in place until it is corrected', async (t) => {
  const config = (name) => scans() + shelf('out', { name, glob: 'scan*' }) + rule('scans', 'out');
  const home = createHome(t, config('{{ fields.nope }}'));
  home.write('in/scan.pdf', 'page');
  await home.run('run', '--once');
  assert.match((await home.json('dead'))[0].error, /name fails on this item/);
  assert.deepEqual(list(home, 'in'), ['scan.pdf']);
  home.configure(config('Filed {{ title }}'));
  await home.ok('retry', '--all');
  assert.deepEqual([list(home, 'in'), list(home, 'out')], [[], ['Filed scan.pdf']]);
});

test('a name that cannot be meant is a mistake in the configuration', async (t) => {
  for (const [name, words] of [['a/{{ title }}', /folders belong in `path`/], [' ', /is empty/], ['{{ file.ext }}', /there are name, stem/]]) {
    assert.match((await createHome(t, shelf('out', { name })).run('check')).stderr, words);
  }
});

test('a copy leaves the original, which does not fire again and shares no later edit', async (t) => {
  const home = createHome(t, scans() + shelf('out', { copy: true }) + rule('scans', 'out', { attach: true }));
  home.write('in/scan.pdf', 'page');
  await home.ok('run', '--once');
  await home.ok('run', '--once');
  assert.deepEqual([list(home, 'in'), list(home, 'out'), await jobStates(home)], [['scan.pdf'], ['scan.pdf'], ['delivered']]);
  home.write('in/scan.pdf', 'edited');
  assert.equal(home.read('out/scan.pdf'), 'page');
});

test('a file that one folder copies and another moves ends up in both, whichever is ready first', async (t) => {
  const config = (keys) => scans() + shelf('moved') + shelf('copied', { copy: true, ...keys }) + rule('scans', ['moved', 'copied']);
  const home = createHome(t, config({ enabled: false }));
  home.write('in/scan.pdf', 'page');
  await home.run('run', '--once');
  home.configure(config());
  await home.ok('run', '--once');
  assert.deepEqual(['in', 'moved', 'copied'].map((folder) => list(home, folder)), [[], ['scan.pdf'], ['scan.pdf']]);
});

test('a kill at any point leaves one renamed file in each folder', (t) =>
  killAtEachPoint(t, async (killable) => {
    const folders = shelf('moved', { name: 'Moved {{ title }}' }) + shelf('copied', { name: 'Copied {{ title }}', copy: true });
    const home = createHome(t, scans() + folders + rule('scans', ['moved', 'copied']));
    home.write('in/scan.pdf', 'page');
    await killable(home, 'run', '--once');
    await home.run('run', '--once');
    // A job that was cut short goes again after a wait, which this skips.
    for (const { id } of await home.json('dead')) await home.run('retry', id);
    await home.ok('run', '--once');
    assert.deepEqual(['in', 'moved', 'copied'].map((folder) => list(home, folder)), [[], ['Moved scan.pdf'], ['Copied scan.pdf']]);
  }));
