import { expect, test } from 'vitest';
import type { JobBrief, JobHold, JobState } from '../generated/types';
import { itemBadge, jobCounts, jobHeading, jobOrigin } from './words';

const message = (state: JobState): JobBrief => ({ id: '', destination: 'phone', role: 'message', state, hold: null });
const step = (state: JobState): JobBrief => ({ ...message(state), destination: 'label', role: 'step' });
const held = (hold: JobHold): JobBrief => ({ ...message('on_hold'), hold });

test.each<[string, JobBrief[]]>([
  ['Queued', []],
  ['Delivered', [message('delivered')]],
  ['Delivered', [step('delivered'), message('delivered')]],
  ['Nothing to send', [step('delivered'), step('delivered')]],
  ['Refused', [message('delivered'), message('refused')]],
  ['Refused', [held('approval'), step('refused')]],
  ['Dismissed', [message('dismissed'), message('delivered')]],
  ['On hold for approval', [message('delivered'), held('quiet'), held('approval')]],
  ['On hold over the limit', [message('waiting'), held('limit')]],
  ['On hold for quiet hours', [step('delivered'), held('quiet')]],
])('an item reads "%s" with the jobs of case %#', (label, jobs) => {
  expect(itemBadge({ state: 'queued', reason: null, jobs }).label).toBe(label);
});

test("a job's heading says what it is and why it waits", () => {
  const entry: JobBrief = { ...message('refused'), role: 'digest_entry' };
  expect([step('delivered'), held('approval'), entry].map(jobHeading)).toEqual([
    'Step label: answered',
    'To phone: on hold for approval',
    'In the digest to phone: refused',
  ]);
  expect(jobOrigin({ rule: 'Triage', agent: null, branch: 2 })).toBe('Rule “Triage”, branch 2');
  expect(jobOrigin({ rule: null, agent: 'coder', branch: null })).toBe('Agent “coder”');
  expect(jobOrigin({ rule: null, agent: null, branch: null })).toBe('');
});

test('counts name the states that occur, worst first', () => {
  expect(jobCounts({ delivered: 1200, waiting: 0, on_hold: 2 })).toBe('2 on hold, 1,200 delivered');
});
