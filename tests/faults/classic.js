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
    'let presence = ask_presence(&chunk, which, &mut obstacles).await;',
    `$& let (done, now) = (Fate::plain(ItemState::Queued), crate::clock::Time::default());
     let settle = |db: &_| chunk.debts.iter().try_for_each(|debt| debts::settle(db, &chunk.uid, debt.stored.seq, &done, now));
     if !obstacles.cannot_tell { shared.change(|core| core.items.write(Commit::Synced, settle).reported()); }`,
  ],
  'swallow a refusal': [
    'dispatch/record.rs',
    'moves::fail(db, job, Stage::Blocking, fault, None, *at)',
    'moves::deliver(db, job, &fault.cause, *at)',
  ],
  'forget that a retried job lacks its approval': ['store/queue/job.rs', 'self.needs_approval && self.approved.is_none()', 'false'],
  'leave an answer unsynced': ['dispatch/mod.rs', 'known.resends() && !known.profile.answers', 'known.resends()'],
  'replace a reason instead of appending': ['health/fold.rs', 'component.reasons.push(', 'component.reasons.clear(); $&'],
  'sync off': ['store/mod.rs', 'db.run("BEGIN IMMEDIATE", [])?;', 'db.pragma_update(None, "synchronous", "OFF")?; $&'],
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
