// Carries out decisions, and keeps the last one for its report and its Undo.

import type { ItemView, JobView } from '../generated/types';
import { ask } from '../lib/api';
import { shorten } from '../lib/format';
import { nav } from '../lib/nav.svelte';
import { itemTitle, jobTitle } from '../lib/words';
import { canUndoDismissal, DISMISS, subject, type Decision } from './decisions';

/** The page or sheet that is on top. */
export const here = () => nav.sheets.at(-1) ?? nav.page;

class Decided {
  last = $state.raw<{ place: ReturnType<typeof here>; report: string; undoable: string[] }>();

  report(report: string, undoable: string[] = []): void {
    this.last = { place: here(), report, undoable };
  }
}

export const decided = new Decided();

const SHORT = 60;

export async function decideJobs(decision: Decision, jobs: JobView[]): Promise<void> {
  const ids = jobs.map(({ id }) => id);
  for (const request of decision.requests(ids)) await ask(request);
  const titles = jobs.map((job) => shorten(jobTitle(job), SHORT));
  decided.report(`${decision.done} ${subject(titles, 'message')}.`, decision.canUndo ? ids : []);
}

export async function dismissItems(items: ItemView[]): Promise<void> {
  const ids = items.map(({ id }) => id);
  await ask({ type: 'dismiss', ids });
  const titles = items.map((item) => shorten(itemTitle(item), SHORT));
  decided.report(`${DISMISS.done} ${subject(titles, 'item')}.`, items.every(canUndoDismissal) ? ids : []);
}
