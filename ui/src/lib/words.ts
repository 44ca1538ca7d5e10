// How each state is shown. A tone has a shape of its own as well as a colour.

import type * as T from '../generated/types';
import { excerpt } from './format';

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
  in_doubt: { tone: 'warn', label: 'In doubt' },
  blocked: { tone: 'warn', label: 'Blocked' },
  retrying: { tone: 'warn', label: 'Retrying' },
  sending: { tone: 'wait', label: 'Sending' },
  waiting: { tone: 'wait', label: 'Waiting' },
  dropped: { tone: 'off', label: 'Not sent' },
  dismissed: { tone: 'off', label: 'Dismissed' },
  delivered: { tone: 'good', label: 'Delivered' },
};

export const ITEM_STATES: Record<T.ItemState, Badge> = {
  held: { tone: 'wait', label: 'Held' },
  queued: { tone: 'wait', label: 'Queued' },
  dropped: { tone: 'warn', label: 'Dropped' },
  unmatched: { tone: 'off', label: 'No rule matched' },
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
  later: 'Put off',
  refused: 'Refused',
  in_doubt: 'In doubt',
};

export const VERDICTS: Record<T.VerdictResult, Badge> = {
  matched: { tone: 'good', label: 'Matched' },
  not_matched: { tone: 'off', label: 'Did not match' },
  failed: { tone: 'bad', label: 'Failed' },
};

export function itemBadge(item: Pick<T.ItemView, 'state' | 'reason' | 'jobs'>): Badge {
  if (item.state === 'dropped' && item.reason) return DROP_REASONS[item.reason];
  const worst = Object.entries(JOB_STATES).find(([state]) => item.jobs?.some((job) => job.state === state));
  return item.state === 'queued' && worst ? worst[1] : ITEM_STATES[item.state];
}

export const itemTitle = (item: Pick<T.Item, 'title' | 'text' | 'url'>): string =>
  excerpt(item.title || item.text || item.url || 'No text kept');

export const jobTitle = (job: T.JobView): string => excerpt(job.text || 'No text kept');

export const canReplay = (item: T.ItemView): boolean => item.state !== 'held' && item.state !== 'queued';
