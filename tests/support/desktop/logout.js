import assert from 'node:assert/strict';

/** Waits for the app's end, and checks that it did not panic and closed both stores. */
export async function assertStoppedCleanly(app, home) {
  const { signal, stderr } = await app.exited;
  assert.equal(signal, null, stderr);
  assert.doesNotMatch(stderr + home.read('waybill.log'), /panic/);
  // SQLite removes its log when a store is closed, and `alive` dates a crash.
  assert.deepEqual(['items.db-wal', 'queue.db-wal'].filter((log) => home.exists(log)), []);
  assert.deepEqual(home.sql('items.db', 'SELECT alive FROM lineage'), [{ alive: null }]);
}
