import { expect, test, vi } from 'vitest';
import { announce, EVERYTHING, onChange } from './changes';

const NOTHING = { status: false, items: false, jobs: false, configuration: false };

test('a view hears once of each change to what it shows, until it stops', () => {
  const reload = vi.fn();
  const stop = onChange(['items', 'jobs'], reload);
  announce({ ...NOTHING, status: true, configuration: true });
  expect(reload).toHaveBeenCalledTimes(0);
  announce({ ...NOTHING, jobs: true });
  announce(EVERYTHING);
  expect(reload).toHaveBeenCalledTimes(2);
  stop();
  announce(EVERYTHING);
  expect(reload).toHaveBeenCalledTimes(2);
});
