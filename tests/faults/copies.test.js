// The copies of messages' files, on a disk that is really full.

import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { test } from 'node:test';

import { fileArguments, jobStates } from '../support/files.js';
import { binary, createHome, destination, rule, source, until } from '../support/index.js';
import { cannotMount, PRIVATE_MOUNTS } from '../support/mounts.js';

test('a file waits for room for its copy, and send saves nothing meanwhile', { skip: cannotMount && 'a tmpfs cannot be mounted here' }, async (t) => {
  const scans = source('scans', { type: 'folder', path: 'in', settle: '0s', backfill: true });
  const home = createHome(t, scans + destination('saved', { type: 'folder', path: 'saved' }) + rule('scans', 'saved', { attach: true }));
  const page = 'x'.repeat(2 << 20);
  home.write('in/scan.pdf', page);
  mkdirSync(home.path('files'));
  const script = 'mount -t tmpfs -o size=1m none "$WAYBILL_HOME/files" && exec "$0" run';
  const hub = home.spawn([...PRIVATE_MOUNTS, 'sh', '-c', script, binary()], { program: 'unshare' });
  await until(() => hub.stderr.includes('Waybill is running'), () => hub.stderr);
  await until(async () => /disk is too full/.test((await home.run('status')).stdout));
  const { stderr } = await home.run('send', '--to', 'saved', 'Hello', ...fileArguments(home, { 'large.bin': 2 << 20 }));
  assert.match(stderr, /nothing was saved\. The disk is too full/i);
  assert.deepEqual([(await home.json('items')).length, home.exists('saved')], [1, false]);

  // The small disk ends with the hub's own view of the mounts.
  await hub.kill();
  await home.ok('run', '--once');
  assert.deepEqual([await jobStates(home), home.read('saved/scan.pdf')], [['delivered'], page]);
});
