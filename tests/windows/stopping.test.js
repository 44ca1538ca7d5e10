// Ctrl-C and Ctrl-Break in a Windows console.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, nodeCommand, notUnderWine, until, windowsOnly } from '../support/index.js';
import { isWindows } from '../support/platform.js';

for (const [key, signal, where] of [['Ctrl-C', 'SIGINT', windowsOnly], ['Ctrl-Break', 'SIGBREAK', isWindows ? notUnderWine('a way to press Ctrl-Break') : windowsOnly]]) {
  test(`${key} stops the hub in good order`, where, async (t) => {
    const home = createHome(t, log);
    const hub = await home.start();
    await home.ok('send', '--to', 'log', 'hello');
    assert.equal((await hub.stop(signal)).code, 0);
    assert.deepEqual(home.sql('queue.db', 'SELECT stage FROM jobs'), [{ stage: 'delivered' }]);
  });
}

test('Ctrl-C does not reach a running command, which may finish', windowsOnly, async (t) => {
  const run = nodeCommand("fs.writeFileSync('started', ''); setInterval(() => fs.existsSync('go') && process.exit(0), 20)");
  const home = createHome(t, destination('slow', { type: 'command', run }));
  const hub = await home.start();
  await home.run('send', '--to', 'slow', '--wait', '0s', 'hello');
  await until(() => home.exists('started'));
  const stopped = hub.stop('SIGINT');
  home.write('go', '');
  assert.equal((await stopped).code, 0);
  assert.deepEqual(home.sql('queue.db', 'SELECT stage FROM jobs'), [{ stage: 'delivered' }]);
});
