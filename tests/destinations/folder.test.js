import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { list, scans, shelf } from '../support/folders.js';
import { createHome, rule, until } from '../support/index.js';

const states = async (home) => (await home.json('jobs', '--limit', '0')).map(({ state }) => state).sort();

test('folder: a file that goes to several folders ends up in each, and leaves the watched one', async (t) => {
  const home = createHome(t, scans() + shelf('a') + shelf('b') + shelf('c') + rule('scans', ['a', 'b']) + rule('scans', 'c'));
  const names = [...Array(10).keys()].map((number) => `${number}.pdf`);
  for (const name of names) home.write(`in/${name}`, name);
  await home.ok('run', '--once');
  assert.deepEqual(['in', 'a', 'b', 'c'].map((folder) => list(home, folder)), [[], names, names, names]);
  assert.deepEqual(await states(home), Array(30).fill('delivered'));
});

test('folder: the original stays for a folder that refused, which delays no other', async (t) => {
  const home = createHome(t, scans() + shelf('a') + shelf('b') + rule('scans', ['a', 'b']));
  home.write('in/scan.pdf', 'page');
  home.write('b', 'a file in the way');
  await home.run('run', '--once');
  assert.deepEqual([await states(home), list(home, 'in'), list(home, 'a')], [['delivered', 'refused'], ['scan.pdf'], ['scan.pdf']]);
  rmSync(join(home.dir, 'b'));
  await home.ok('retry', '--all');
  assert.deepEqual([list(home, 'in'), home.read('b/scan.pdf')], [[], 'page']);
});

test('folder: patterns sort files between folders, and a job that saves nothing is refused', async (t) => {
  const home = createHome(t, scans() + shelf('a', { glob: '*.pdf' }) + shelf('b', { glob: '*.jpg' }) + rule('scans', ['a', 'b']));
  for (const name of ['x.pdf', 'y.jpg', 'z.txt']) home.write(`in/${name}`, name);
  await home.run('run', '--once');
  assert.deepEqual(['in', 'a', 'b'].map((folder) => list(home, folder)), [['z.txt'], ['x.pdf'], ['y.jpg']]);
  assert.deepEqual(await states(home), ['delivered', 'delivered', 'refused', 'refused']);
  const { stdout } = await home.run('dead');
  assert.match(stdout, /Nothing was saved, as the item has no file that matches \*\.pdf/);
});

test('folder: what Waybill files inside the watched folder does not fire again, and a namesake does', async (t) => {
  const home = createHome(t, scans({ recursive: true, settle: '1s' }) + shelf('a', { path: 'in/a' }) + shelf('b', { path: 'in/b' }) + rule('scans', ['a', 'b']));
  home.write('in/scan.pdf', 'page one');
  await home.start();
  await until(() => !home.exists('in/scan.pdf'));
  home.write('in/scan.pdf', 'page two');
  await until(() => !home.exists('in/scan.pdf'));
  home.write('in/last.pdf', 'settles after all that was filed');
  await until(() => !home.exists('in/last.pdf'));
  await until(async () => (await states(home)).every((state) => state === 'delivered'));
  const filed = ['last.pdf', 'scan (2).pdf', 'scan.pdf'];
  assert.deepEqual([list(home, 'in/a'), list(home, 'in/b'), (await states(home)).length], [filed, filed, 6]);
});
