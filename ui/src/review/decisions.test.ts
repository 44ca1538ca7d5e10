import { expect, test } from 'vitest';
import type { ItemView, JobState, JobView } from '../generated/types';
import { decisionsFor, replayReport } from './decisions';

test.each<[Partial<JobView>, string[]]>([
  [{ state: 'in_doubt' }, ['Resend', 'It arrived', 'Dismiss']],
  [{ state: 'in_doubt', role: 'step' }, ['Resend', 'Dismiss']],
  [{ state: 'on_hold', hold: 'approval' }, ['Approve', 'Dismiss']],
  [{ state: 'on_hold', hold: 'approval', digest: 'j1' }, []],
  [{ state: 'on_hold', hold: 'quiet' }, ['Dismiss']],
  [{ state: 'sending' }, []],
  [{ state: 'dropped' }, []],
])('a job like %j', (job, labels) => {
  const decisions = decisionsFor({ state: 'waiting', hold: null, role: 'message', digest: null, ...job });
  expect(decisions.map(({ label }) => label)).toEqual(labels);
});

const jobs = (state: JobState) => [{ id: '', destination: 'log', role: 'message' as const, state, hold: null }];

test.each<[Partial<ItemView>, string]>([
  [{ state: 'queued', jobs: jobs('waiting') }, 'Replayed, and passed on for sending.'],
  [{ state: 'queued', jobs: jobs('dropped') }, 'Replayed, and nothing new was sent: not sent.'],
  [{ state: 'unmatched' }, 'Replayed, and nothing new was sent: no rule took it.'],
  [{ needs_review: true }, 'Replayed, and a rule failed on it again.'],
  [{}, 'Replayed. It goes on when you resume Waybill.'],
])('a replay that ends as %j', (item, report) => {
  expect(replayReport({ state: 'held', needs_review: false, reason: null, jobs: [], ...item }, true)).toBe(report);
});
