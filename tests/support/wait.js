import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Polls `probe` until it returns something truthy, and returns that. A probe that throws counts as
 * "not yet", so it can be written with assertions. `what` words the failure; a function is called then.
 */
export async function until(probe, what = probe.toString(), { timeout = 60_000, every = 50 } = {}) {
  const deadline = performance.now() + timeout;
  for (;;) {
    let cause;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadline) {
      const subject = typeof what === 'function' ? await what() : what;
      throw new Error(`Gave up after ${timeout} ms waiting for: ${subject}`, { cause });
    }
    await sleep(every);
  }
}
