import { expect, test } from 'vitest';
import type { Action, Component, ComponentRef, JobState, Problem } from '../generated/types';
import { endingOf, type Facts } from './ending';

const team: ComponentRef = { kind: 'destination', name: 'team' };
const blog: ComponentRef = { kind: 'source', name: 'blog' };
const system = (name: string): ComponentRef => ({ kind: 'system', name });

const problem = (id: string, on: ComponentRef, action: Action | null, cause = 'It broke'): Problem => ({
  ...{ id, cause, action, affects: [on], consequence: 'nothing goes', since: '2026-03-01T10:00:00Z' },
  ...{ safe: null, remedy: '', detail: null, needs_human: true },
});

const refusal = problem('refused:team', team, { type: 'retry', destination: 'team', count: 1 });
const doubt = problem('doubt:team', team, { type: 'review_doubts', destination: 'team' });
const damage = problem('store:queue', system('queue'), { type: 'set_aside', store: 'queue' });
const lost = problem('review:unaccounted:blog', system('audit'), { type: 'review_items', source: 'blog' });
const failing = problem('fault:It broke', blog, { type: 'recheck' });

const job = (state: JobState) => ({ state, finished: /dismissed|dropped/.test(state) ? 'then' : null, cause: 'Not allowed' });
const status = (problems: Problem[], source: Partial<Component> = {}, paused = false) => ({
  ...{ problems, paused },
  components: [{ ...blog, state: 'running', unfinished: 0, last_success: null, reasons: [], ...source } as Component],
});

test.each<[Partial<Facts>, string]>([
  [{}, 'This problem is over.'],
  [{ jobs: [job('dismissed'), job('dropped'), job('dropped')] }, 'This problem is over. 1 message was dismissed. 2 messages were not sent. Not allowed.'],
  [{ jobs: [job('waiting')], status: status([], {}, true) }, 'Not finished yet. 1 message still to go: 1 waiting. Waybill is paused.'],
  [{ status: status([doubt]) }, 'Not finished yet. It broke. Nothing goes.'],
  [{ status: status([doubt]), earlier: [doubt.id] }, 'This problem is over.'],
  [{ jobs: [job('in_doubt')], status: status([doubt]), earlier: [doubt.id] }, 'Not finished yet. It broke. Nothing goes.'],
  [{ problem: { ...damage, affects: [team] }, status: status([doubt]), unaccounted: 1 }, 'Not finished yet. 1 item unaccounted for.'],
  [{ problem: damage, unaccounted: 3 }, 'Not finished yet. 3 items unaccounted for.'],
  [{ problem: damage, status: status([lost]), earlier: [lost.id] }, 'Not finished yet. It broke. Nothing goes.'],
  [{ problem: lost, status: status([], { unfinished: 2 }) }, 'Not finished yet. 2 items from blog still held.'],
  [{ problem: failing }, 'Not finished yet. blog has not answered since.'],
  [{ problem: failing, status: status([], { last_success: '2026-03-01T10:00:01Z' }) }, 'This problem is over.'],
  [
    { problem: failing, status: status([], { state: 'degraded', reasons: [{ consequence: 'put aside until it works again: It broke' }] as never[] }) },
    'It is put aside until it works again: It broke.',
  ],
])('ending %#', (facts, text) => {
  expect(endingOf({ problem: refusal, earlier: [], status: status([]), jobs: [], unaccounted: 0, ...facts }).text).toBe(text);
});
