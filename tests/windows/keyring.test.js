// Secrets in Windows' Credential Manager.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import { createHome, destination, nodeCommand, windowsOnly } from '../support/index.js';

test('a secret of any length is stored, replaced and removed', windowsOnly, async (t) => {
  // The keyring is the user's own, so the name is one that nothing else has.
  const name = `test-${randomUUID()}`;
  const run = nodeCommand("fs.writeFileSync('seen', process.env.TOKEN)");
  const home = createHome(t, destination('show', { type: 'command', run, env: { TOKEN: { keyring: name } } }));
  try {
    for (const secret of ['x'.repeat(1280), 'y'.repeat(1281), 'a😀é'.repeat(1500), 'short one', 'z'.repeat(4000)]) {
      await home.ok('secret', 'set', name, { input: secret });
      await home.ok('send', '--to', 'show', 'hello');
      assert.equal(home.read('seen'), secret);
    }
  } finally {
    await home.ok('secret', 'remove', name);
  }
  assert.equal((await home.run('secret', 'remove', name)).code, 2);
});
