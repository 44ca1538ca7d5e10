// Whether a problem that has left the status is over. A retry, a replay or an edit takes it off the status at once,
// before anything has come of that.

import type * as T from '../generated/types';
import { count, sentence } from '../lib/format';
import { JOB_STATES, jobCounts } from '../lib/words';
import { repairOf, type Repair } from './repairs';

export const UNDELIVERED = (Object.keys(JOB_STATES) as T.JobState[]).filter((state) => state !== 'delivered');

type Ending =
  | { type: 'next'; text: string; problem: T.Problem }
  | { type: 'waiting' | 'over'; text: string };

type Undelivered = Pick<T.JobView, 'state' | 'finished' | 'cause'>;

export interface Facts {
  problem: T.Problem;
  /** The ids of the problems that there were when the repair began. */
  earlier: string[];
  status: Pick<T.Status, 'problems' | 'components' | 'paused'>;
  /** Those of the problem's messages that were not delivered. */
  jobs: Undelivered[];
  /** What an audit has found, if the problem was with a store. */
  unaccounted: number;
}

/** The jobs among which a repair finds its messages. */
export function jobScope(repair: Repair): T.JobQuery | undefined {
  if (repair.type === 'held') return { rule: repair.rule };
  if ('destination' in repair) return { destination: repair.destination };
  return 'component' in repair && repair.component.kind === 'destination' ? { destination: repair.component.name } : undefined;
}

export function isAbout(repair: Repair, { state, hold, role, finished }: T.JobView): boolean {
  if (repair.type === 'held') return hold === repair.hold;
  if (repair.type === 'doubts') return state === 'in_doubt';
  if (repair.type === 'unsendable') return state === 'refused';
  return !finished && role !== 'digest_entry' && hold !== 'approval' && hold !== 'limit';
}

export function endingOf(facts: Facts): Ending {
  const { status, jobs, unaccounted } = facts;
  const next = successor(facts);
  if (next) return { type: 'next', problem: next, text: `Not finished yet. ${sentence(next.cause)} ${sentence(next.consequence)}` };

  const waiting = (text: string): Ending => ({
    type: 'waiting',
    text: `Not finished yet. ${text}${status.paused ? ' Waybill is paused.' : ''}`,
  });
  if (facts.problem.id.startsWith('loop:') && status.paused) return waiting('Unless its rule is changed, the loop goes on when you resume.');
  const unfinished = jobs.filter((job) => !job.finished);
  if (unfinished.length > 0) return waiting(`${count(unfinished.length, 'message')} still to go: ${statesOf(unfinished)}.`);
  if (unaccounted > 0) return waiting(`${count(unaccounted, 'item')} unaccounted for.`);
  const aside = sourceOf(facts)?.reasons.find(({ consequence }) => consequence.startsWith('put aside'));
  if (aside) return { type: 'over', text: `It is ${sentence(aside.consequence)}` };
  const ofSource = whatSourceOwes(facts);
  return ofSource ? waiting(ofSource) : { type: 'over', text: ['This problem is over.', ...closedUnsent(jobs)].join(' ') };
}

/** A problem that this one has turned into. What a store's trouble leaves behind always counts. */
function successor({ problem, earlier, status, jobs, unaccounted }: Facts): T.Problem | undefined {
  // An older problem counts too if this one's messages now wait on it, and would never go by themselves.
  const isStuck = jobs.some(({ state }) => state === 'in_doubt' || state === 'refused');
  const follows = ({ id, affects, needs_human }: T.Problem) =>
    affects.some(
      ({ kind, name }) =>
        problem.affects.some((each) => each.kind === kind && each.name === name) &&
        (kind === 'system' || !earlier.includes(id) || (isStuck && needs_human)),
    );
  const isLeftBehind = ({ id }: T.Problem) => problem.id.startsWith('store:') && id.startsWith('review:unaccounted:');
  // The status can lag behind the audit, and its unaccounted items must come first.
  return status.problems.find(isLeftBehind) ?? (unaccounted > 0 ? undefined : status.problems.find(follows));
}

function sourceOf({ problem, status }: Facts): T.Component | undefined {
  const repair = repairOf(problem);
  const name = 'source' in repair ? repair.source : 'component' in repair && repair.component.kind === 'source' && repair.component.name;
  return status.components.find((each) => each.kind === 'source' && each.name === name);
}

function whatSourceOwes(facts: Facts): string | undefined {
  const { problem } = facts;
  const source = sourceOf(facts);
  if (source?.state !== 'running') return undefined;
  if (source.unfinished > 0) return `${count(source.unfinished, 'item')} from ${source.name} still held.`;
  const hasAnswered = Date.parse(source.last_success ?? '') >= Date.parse(problem.since);
  return repairOf(problem).type === 'access' && !hasAnswered ? `${source.name} has not answered since.` : undefined;
}

/** Such as "1 refused, 2 blocked". */
export function statesOf(jobs: Undelivered[]): string {
  const counts: Partial<Record<T.JobState, number>> = {};
  for (const { state } of jobs) counts[state] = (counts[state] ?? 0) + 1;
  return jobCounts(counts);
}

function closedUnsent(jobs: Undelivered[]): string[] {
  const were = (some: Undelivered[]) => `${count(some.length, 'message')} ${some.length === 1 ? 'was' : 'were'}`;
  const [dismissed, dropped] = [jobs.filter(({ state }) => state === 'dismissed'), jobs.filter(({ state }) => state === 'dropped')];
  return [
    ...(dismissed.length > 0 ? [`${were(dismissed)} dismissed.`] : []),
    ...(dropped[0] ? [`${were(dropped)} not sent. ${sentence(dropped[0].cause ?? 'The history says why')}`] : []),
  ];
}
