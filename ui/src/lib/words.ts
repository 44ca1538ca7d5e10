// How each state is shown. A tone has a shape of its own as well as a colour.

import type * as T from '../generated/types';
import { excerpt, number } from './format';

export type Tone = 'good' | 'warn' | 'bad' | 'wait' | 'off' | 'paused';

export interface Badge {
  tone: Tone;
  label: string;
}

export const LEVELS: Record<T.Level, Badge> = {
  fine: { tone: 'good', label: 'Fine' },
  degraded: { tone: 'warn', label: 'Degraded' },
  needs_you: { tone: 'bad', label: 'Needs you' },
  paused: { tone: 'paused', label: 'Paused' },
};

export const COMPONENT_STATES: Record<T.ComponentState, Badge> = {
  running: { tone: 'good', label: 'Running' },
  degraded: { tone: 'warn', label: 'Degraded' },
  failed: { tone: 'bad', label: 'Failed' },
  disabled: { tone: 'off', label: 'Off' },
};

/** Worst first, which is the order in which an item takes its badge from its jobs. */
export const JOB_STATES: Record<T.JobState, Badge> = {
  refused: { tone: 'bad', label: 'Refused' },
  in_doubt: { tone: 'warn', label: 'May have arrived' },
  blocked: { tone: 'warn', label: 'Blocked' },
  retrying: { tone: 'warn', label: 'Retrying' },
  on_hold: { tone: 'paused', label: 'On hold' },
  sending: { tone: 'wait', label: 'Sending' },
  waiting: { tone: 'wait', label: 'Waiting' },
  dropped: { tone: 'off', label: 'Not sent' },
  dismissed: { tone: 'off', label: 'Dismissed' },
  delivered: { tone: 'good', label: 'Delivered' },
};

/** Those that need a person come first. */
export const HOLDS: Record<T.JobHold, Badge> = {
  approval: { tone: 'warn', label: 'On hold for approval' },
  limit: { tone: 'warn', label: 'On hold over the limit' },
  quiet: { tone: 'paused', label: 'On hold for quiet hours' },
};

export const ITEM_STATES: Record<T.ItemState, Badge> = {
  held: { tone: 'wait', label: 'Held' },
  queued: { tone: 'wait', label: 'Queued' },
  dropped: { tone: 'warn', label: 'Dropped' },
  unmatched: { tone: 'off', label: 'No rule took it' },
  baseline: { tone: 'off', label: 'Already there' },
  unaccounted: { tone: 'bad', label: 'Unaccounted' },
};

const DROP_REASONS: Record<T.DropReason, Badge> = {
  not_allowed: { tone: 'off', label: 'Not allowed' },
  gone: { tone: 'warn', label: 'Gone from source' },
  overflow: { tone: 'warn', label: 'Too many held' },
  unreadable: { tone: 'warn', label: 'Unreadable' },
};

export const OUTCOMES: Record<T.AttemptOutcome, string> = {
  delivered: 'Delivered',
  later: 'Failed for now',
  refused: 'Refused',
  in_doubt: 'May have arrived',
};

type JobStanding = Pick<T.JobView, 'state' | 'hold' | 'role'>;

const ANSWERED: Badge = { tone: 'good', label: 'Answered' };
const NOTHING_TO_SEND: Badge = { tone: 'off', label: 'Nothing to send' };

export function jobBadge({ state, hold, role }: JobStanding): Badge {
  if (state === 'on_hold' && hold) return HOLDS[hold];
  return state === 'delivered' && role === 'step' ? ANSWERED : JOB_STATES[state];
}

function worstFirst(a: JobStanding, b: JobStanding): number {
  const byState = (job: JobStanding) => Object.keys(JOB_STATES).indexOf(job.state);
  const byHold = (job: JobStanding) => Object.keys(HOLDS).indexOf(job.hold ?? '');
  return byState(a) - byState(b) || byHold(a) - byHold(b);
}

export function itemBadge({ state, reason, jobs }: Pick<T.ItemView, 'state' | 'reason' | 'jobs'>): Badge {
  if (state === 'dropped' && reason) return DROP_REASONS[reason];
  if (state !== 'queued' || !jobs?.length) return ITEM_STATES[state];
  // A step's answer is no delivery: if no branch held for it, nothing was sent.
  const [worst] = jobs.filter((job) => jobBadge(job) !== ANSWERED).toSorted(worstFirst);
  return worst ? jobBadge(worst) : NOTHING_TO_SEND;
}

const TARGETS: Record<T.JobRole, string> = { message: 'To', step: 'Step', digest_entry: 'In the digest to' };

export const jobTarget = ({ role, destination }: Pick<T.JobView, 'role' | 'destination'>): string =>
  `${TARGETS[role]} ${destination}`;

export const jobHeading = (job: JobStanding & Pick<T.JobView, 'destination'>): string =>
  `${jobTarget(job)}: ${jobBadge(job).label.toLowerCase()}`;

/** Empty for a message that named its own destination, unless an agent sent it. */
export const jobOrigin = ({ rule, agent, branch }: Pick<T.JobView, 'rule' | 'agent' | 'branch'>): string =>
  [agent && `Agent “${agent}”`, rule && `Rule “${rule}”`, branch && `branch ${branch}`].filter(Boolean).join(', ');

/** Such as "2 on hold, 40 delivered". */
export function jobCounts(counts: Partial<Record<T.JobState, number>>): string {
  const states = Object.keys(JOB_STATES) as T.JobState[];
  const words = (state: T.JobState) => `${number(counts[state] ?? 0)} ${JOB_STATES[state].label.toLowerCase()}`;
  return states.filter((state) => counts[state]).map(words).join(', ');
}

export const itemTitle = (item: Pick<T.Item, 'title' | 'text' | 'url'>): string =>
  excerpt(item.title || item.text || item.url || 'No text kept');

export const jobTitle = (job: T.JobView): string => excerpt(job.title || job.text || (job.finished ? 'No text kept' : 'No text yet'));
