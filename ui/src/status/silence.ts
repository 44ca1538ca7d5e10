import type { ChartDay } from '../generated/types';

/** A quiet weekend is no silence. */
const SHORTEST = 4;

export interface Silence {
  start: number;
  days: number;
}

/** The runs of days on which nothing was delivered. Of an item whose record is lost, that is not known. */
export function silences(days: ChartDay[]): Silence[] {
  const runs: Silence[] = [];
  days.forEach(({ delivered, unknown }, index) => {
    if (delivered + unknown > 0) return;
    const last = runs.at(-1);
    if (last && last.start + last.days === index) last.days++;
    else runs.push({ start: index, days: 1 });
  });
  return runs.filter((run) => run.days >= SHORTEST);
}
