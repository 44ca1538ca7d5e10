import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { root } from './paths.js';

/** `WAYBILL_STRIDE=1` tries every point, which `make soak` does. */
const STRIDE = Number(process.env.WAYBILL_STRIDE ?? 5);

/**
 * Runs `story(killable, point)` again and again, with the program killed at a later point each time, until a
 * story passes in which it was not killed. kill_after.c says what a point is.
 *
 * `killable(home, ...args)` runs a command as `home.run` does. A story calls it once, then runs the program
 * normally and asserts on the result.
 */
export async function killAtEachPoint(t, story) {
  const folder = mkdtempSync(join(tmpdir(), 'waybill-kill-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const library = join(folder, 'kill_after.so');
  execFileSync('cc', ['-shared', '-fPIC', '-o', library, join(root, 'tests/support/kill_after.c'), '-ldl']);

  let kills = 0;
  for (let point = 1, wasKilled = true; wasKilled; point += STRIDE) {
    wasKilled = false;
    const killable = async (home, ...args) => {
      const result = await home.run(...args, { env: { LD_PRELOAD: library, WAYBILL_KILL_AFTER: `${point}` } });
      wasKilled = result.signal === 'SIGKILL';
      return result;
    };
    await story(killable, point).catch((error) => {
      throw new Error(`After a kill at point ${point}: ${error.message}`, { cause: error });
    });
    kills += wasKilled;
  }
  assert.ok(kills > 1, 'The program was never killed during its work');
  t.diagnostic(`${kills} kills`);
}
