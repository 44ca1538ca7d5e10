import type { Day } from '../generated/types';

/** A quiet weekend is no silence. */
const SHORTEST = 4;

export interface Silence {
  start: number;
  days: number;
}

/** The runs of days on which nothing was delivered. */
export function silences(days: Day[]): Silence[] {
  const runs: Silence[] = [];
  days.forEach(({ delivered }, index) => {
    if (delivered > 0) return;
    const last = runs.at(-1);
    if (last && last.start + last.days === index) last.days++;
    else runs.push({ start: index, days: 1 });
  });
  return runs.filter((run) => run.days >= SHORTEST);
}
