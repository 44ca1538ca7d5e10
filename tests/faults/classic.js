// Puts each classic fault back into a copy of the engine, and fails if its tests stay green.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const FAULTS = {
  'mark seen before the debt': [
    'intake/ingest.rs',
    'debts::add(db, self.uid, seq, false, self.now)?;',
    'db.execute_batch("COMMIT; BEGIN")?; $&',
  ],
  'clear the debt before the enqueue': [
    'intake/drain.rs',
    'let items_mark = core.items.read(lineage::own)?;',
    `let done = crate::store::items::Fate::plain(crate::view::ItemState::Queued);
     let settle = |db: &_| chunk.debts.iter().try_for_each(|debt| debts::settle(db, &chunk.uid, debt.stored.seq, &done, now));
     if !presence.contains(&Presence::CannotTell) { core.items.write(Commit::Synced, settle)?; } $&`,
  ],
  'swallow a refusal': [
    'dispatch/settle.rs',
    'moves::fail(db, job, Stage::Blocking, fault, None, *at)',
    'moves::deliver(db, job, &fault.cause, *at)',
  ],
  'replace a reason instead of appending': ['health/fold.rs', 'component.reasons.push(', 'component.reasons.clear(); $&'],
  'sync off': ['store/mod.rs', 'transact(db, write)\n', 'db.pragma_update(None, "synchronous", "OFF")?; $&'],
};

const root = join(import.meta.dirname, '../..');
const copy = mkdtempSync(join(tmpdir(), 'waybill-classic-'));

function failingTests() {
  const args = ['test', '--locked', '--no-fail-fast', '--package', 'waybill-engine'];
  const env = { ...process.env, CARGO_TARGET_DIR: join(copy, 'target') };
  const { stdout, stderr } = spawnSync('cargo', args, { cwd: copy, env, encoding: 'utf8', maxBuffer: 1 << 30 });
  assert.match(stdout, /^test result/m, stderr);
  return stdout.match(/(?<=^test )\S+(?= \.\.\. FAILED)/gm) ?? [];
}

try {
  const files = execFileSync('git', ['ls-files', '-z'], { cwd: root, encoding: 'utf8' }).split('\0').filter(Boolean);
  for (const file of files) cpSync(join(root, file), join(copy, file));
  assert.deepEqual(failingTests(), [], 'The tests fail without a fault');
  for (const [name, [file, sound, faulty]] of Object.entries(FAULTS)) {
    const path = join(copy, 'src-tauri/crates/engine/src', file);
    const source = readFileSync(path, 'utf8');
    assert.ok(source.includes(sound), `${file} has changed, so "${name}" needs a new place`);
    writeFileSync(path, source.replace(sound, faulty));
    const failed = failingTests();
    writeFileSync(path, source);
    assert.ok(failed.length > 0, `No test notices "${name}"`);
    console.log(`${name}: ${failed.length} fail\n  ${failed.join('\n  ')}`);
  }
} finally {
  rmSync(copy, { recursive: true });
}
