// What a person can decide about jobs and items, and how each decision is worded.

import type { ComponentRef, ItemView, JobView, Request } from '../generated/types';
import { count } from '../lib/format';
import { itemBadge } from '../lib/words';

export interface Decision {
  label: string;
  /** The label of the button that decides a whole list. */
  all: string;
  /** Begins the report, as in "Dismissed 3 messages". */
  done: string;
  /** Shown before a whole list is decided. */
  effect: string;
  canUndo: boolean;
  requests: (ids: string[]) => Request[];
}

const retry = (ids: string[]): Request[] => [{ type: 'retry', target: { type: 'jobs', ids } }];
const approve = (ids: string[]): Request[] => [{ type: 'approve', target: { type: 'jobs', ids, text: null } }];

export const RETRY: Decision = {
  label: 'Retry',
  all: 'Retry all',
  done: 'Retried',
  effect: 'They go again, oldest first.',
  canUndo: false,
  requests: retry,
};

export const RESEND: Decision = {
  ...RETRY,
  label: 'Resend',
  all: 'Resend all',
  done: 'Asked to resend',
  effect: 'They go again, oldest first. Any that did arrive will then be there twice.',
};

export const ARRIVED: Decision = {
  label: 'It arrived',
  all: 'All arrived',
  done: 'Marked as arrived:',
  effect: 'They count as delivered, and are not sent again.',
  canUndo: true,
  requests: (ids) => ids.map((job) => ({ type: 'arrived', job })),
};

export const DISMISS: Decision = {
  label: 'Dismiss',
  all: 'Dismiss all',
  done: 'Dismissed',
  effect: 'Nothing more is sent for them. They stay in the history.',
  canUndo: true,
  requests: (ids) => [{ type: 'dismiss', ids }],
};

export const APPROVE: Decision = {
  label: 'Approve',
  all: 'Approve all shown',
  done: 'Approved',
  effect: 'They are sent as they are, oldest first. An edit that is still open is not used.',
  canUndo: false,
  requests: approve,
};

export const RELEASE: Decision = {
  ...APPROVE,
  label: 'Release',
  all: 'Release all',
  done: 'Released',
  effect: 'They go on, oldest first, although that is more than the limit allows.',
};

type Decidable = Pick<JobView, 'state' | 'hold' | 'role' | 'digest'>;

/** An entry that a digest carries has none, since the digest is the message to decide on. */
export function decisionsFor({ state, hold, role, digest }: Decidable): Decision[] {
  if (digest) return [];
  if (state === 'in_doubt') return role === 'step' ? [RESEND, DISMISS] : [RESEND, ARRIVED, DISMISS];
  if (state === 'refused' || state === 'retrying') return [RETRY, DISMISS];
  if (hold === 'approval') return [APPROVE, DISMISS];
  if (hold === 'limit') return [RELEASE, DISMISS];
  if (state === 'dismissed') return [RETRY];
  return state === 'waiting' || state === 'blocked' || state === 'on_hold' ? [DISMISS] : [];
}

/** Whether a failed job's remedy is about its rule, and not about its destination. */
export const blamesRule = ({ state, remedy }: Pick<JobView, 'state' | 'remedy'>): boolean =>
  state === 'refused' && /\b(the|its) rule\b|`when`/.test(remedy ?? '');

export const destinationOf = ({ destination }: Pick<JobView, 'destination'>): ComponentRef => ({ kind: 'destination', name: destination });

type Replayable = Pick<ItemView, 'state' | 'needs_review' | 'jobs'>;

/** A held item needs a review when a rule has failed on it. */
export function canReplay({ state, needs_review, jobs }: Replayable): boolean {
  if (state === 'queued') return jobs?.some((job) => job.state === 'dropped') ?? false;
  return state !== 'held' || needs_review;
}

/** One that other rules have made jobs for reads as queued once it is dismissed, which leaves nothing to undo. */
export const canUndoDismissal = ({ state, jobs }: Replayable): boolean => state !== 'held' || !jobs?.length;

/** What came of replaying an item, from the state that it then has. */
export function replayReport(item: Replayable & Pick<ItemView, 'reason'>, paused: boolean): string {
  if (item.state === 'held' && item.needs_review) return 'Replayed, and a rule failed on it again.';
  if (item.state === 'held') return paused ? 'Replayed. It goes on when you resume Waybill.' : 'Replayed.';
  if (item.state === 'queued' && !canReplay(item)) return 'Replayed, and passed on for sending.';
  return `Replayed, and nothing new was sent: ${itemBadge(item).label.toLowerCase()}.`;
}

export const subject = (titles: string[], noun: string): string =>
  titles.length === 1 ? `“${titles[0]}”` : count(titles.length, noun);
