// Every kind of problem that the engine's `health` raises, with the controls that the window offers for it.

import { expect, test } from 'vitest';
import type { Action, ComponentRef, Problem } from '../generated/types';
import { directAction } from './actions';
import { endsByItself, placesFor, repairOf, type Repair } from './repairs';

const FILES = import.meta.glob<string>(
  ['../../../src-tauri/crates/engine/src/health/*.rs', '../../../src-tauri/crates/engine/src/guard.rs', '../generated/types.ts'],
  { query: '?raw', import: 'default', eager: true },
);
const SOURCE = Object.values(FILES).map((text) => text.split('#[cfg(test)]')[0]).join('\n');

const team: ComponentRef = { kind: 'destination', name: 'team' };
const drawer: ComponentRef = { kind: 'destination', name: 'drawer' };
const blog: ComponentRef = { kind: 'source', name: 'blog' };
const system: ComponentRef = { kind: 'system', name: 'queue' };

const recheck: Action = { type: 'recheck' };
const open: Action = { type: 'open_config' };
const retry: Action = { type: 'retry', destination: 'team', count: 1 };
const review: Action = { type: 'review_items', source: 'blog' };
const dismiss = (id: string): Action => ({ type: 'dismiss', id });

const [RULE, BLOG, TEAM] = ['Change the rule “A: b”', 'Change the settings of blog', 'Change the settings of team'];
const [AGAIN, ALERTS, ITSELF] = ['Try again', 'Change alerts and the heartbeat', 'ends by itself'];

/** The controls are those beside what the repair itself shows. */
type Kind = [id: string, on: ComponentRef, action: Action | null, repair: Repair['type'], controls: string[], cause?: string];

const KINDS: Kind[] = [
  ['approval:A: b', team, null, 'held', [RULE]],
  ['limit:agent:coder', team, null, 'held', ['Change what agents may do'], 'The agent "coder"'],
  ['refused:team', team, retry, 'access', []],
  ['refused:team', team, { type: 'sign_in', component: team }, 'access', []],
  ['refused:team', team, dismiss('j1'), 'unsendable', []],
  ['delayed:team', team, retry, 'access', []],
  ['doubt:team', team, { type: 'review_doubts', destination: 'team' }, 'doubts', []],
  ['restored:team', team, retry, 'go_ahead', []],
  ['wait:team', team, retry, 'go_ahead', []],
  ['wait:team', team, null, 'waiting', []],
  ['turn:drawer', drawer, null, 'waiting', ['Go to “team fails”']],
  ['fault:Messages to team have waited for more than an hour', team, recheck, 'waiting', [AGAIN]],
  ['fault:Nothing was delivered to team', team, { type: 'edit', component: team }, 'access', ['Show the rules']],
  ['fault:team is disabled', team, open, 'stranded', []],

  ['fault:blog has held items for more than an hour', blog, recheck, 'waiting', [AGAIN]],
  ['fault:old is no longer configured', system, { type: 'review_items', source: 'old' }, 'stranded', []],
  ['fault:The source is slow to answer', blog, null, 'other', [BLOG]],
  ['fault:This computer is offline', blog, null, 'other', [ITSELF]],
  ['fault:x', blog, recheck, 'access', [AGAIN]],
  ['fault:x', blog, { type: 'grant_permission', source: 'blog' }, 'access', []],
  ['fault:x', blog, dismiss('feed:blog'), 'access', ['Put aside']],
  ['fault:x', blog, { type: 'allow', source: 'blog' }, 'allow', []],
  ['gap:blog', blog, dismiss('n1'), 'other', ['Dismiss', BLOG]],
  ['requests:blog', blog, dismiss('n1'), 'other', ['Dismiss', BLOG]],
  ['loop:blog', blog, open, 'other', [RULE], 'The rule "A: b" keeps'],
  ['review:rule:blog', blog, review, 'items', ['Show the rules']],
  ['review:not_allowed:blog', blog, review, 'items', [BLOG]],
  ['review:gone:blog', blog, review, 'items', []],

  ['store:queue', system, recheck, 'other', [AGAIN, ITSELF]],
  ['store:queue', system, { type: 'set_aside', store: 'queue' }, 'set_aside', []],
  ['invalid:config', system, open, 'invalid_file', []],
  ['paused', system, { type: 'resume' }, 'other', ['Resume']],
  ['copies:queue', system, recheck, 'other', [AGAIN]],
  ['fault:Waybill had an internal error', blog, recheck, 'other', [AGAIN]],
  ['fault:The audit could not read the stores', system, recheck, 'other', [AGAIN]],
  ['silent:notifications', system, null, 'other', [ITSELF]],
  ['silent:answers:blog', blog, recheck, 'other', [AGAIN, BLOG]],
  ['silent:alerts:team', system, recheck, 'other', [AGAIN, TEAM, ALERTS]],
  ['silent:record', system, recheck, 'other', [AGAIN]],
  ['silent:disabled', system, open, 'other', [TEAM, ALERTS]],
  ['silent:only', system, open, 'other', [ALERTS]],
  ['silent:heartbeat', system, recheck, 'other', [AGAIN, ALERTS]],
];

const problem = (id: string, on: ComponentRef, action: Action | null, cause = 'It broke'): Problem => ({
  ...{ id, cause, action, affects: [on], consequence: 'messages wait for team', since: '2026-03-01T10:00:00Z' },
  ...{ safe: null, remedy: '', detail: null, needs_human: true },
});

const named = (name: string) => [{ name }] as never[];
const configuration = { sources: named('blog'), destinations: named('team'), rules: named('A: b'), general: { alerts: ['team'] } };
const others = [{ ...problem('refused:team', team, retry), consequence: 'team fails' }];

test.each(KINDS)('%s', (...[id, on, action, type, controls, cause]) => {
  const each = problem(id, on, action, cause);
  const places = placesFor(each, configuration, others).map(({ label }) => label);
  const offered = [directAction(each)?.label, ...places, endsByItself(each) && ITSELF].filter(Boolean);
  expect([repairOf(each).type, offered]).toEqual([type, controls]);
  expect(type !== 'other' || offered.length > 0, 'a dead end').toBe(true);
});

const found = (pattern: RegExp, text = SOURCE) => new Set([...text.matchAll(pattern)].map(([, word]) => word));

test('the table has every kind of id that the engine makes', () => {
  const kinds = found(/(?:known_as\(|id: |id: format!\(|(?<!&)format!\((?="\w+:\{))"(\w+)/g);
  expect(kinds).toEqual(new Set(KINDS.map(([id]) => id.split(':')[0])));
  const silent = KINDS.filter(([id]) => id.startsWith('silent:') && id !== 'silent:notifications');
  expect(found(/silent\((?:&format!\()?"(\w+)/g)).toEqual(new Set(silent.map(([id]) => id.split(':')[1])));
});

test('the table has every action', () => {
  const declaration = /export type Action = .*?;\n/s.exec(SOURCE)?.[0];
  expect(found(/"type": "(\w+)"/g, declaration)).toEqual(new Set(KINDS.flatMap(([, , action]) => action?.type ?? [])));
});

test.each([
  '"has held items for more than an hour"',
  '"Messages to {} have waited for more than an hour"',
  '"Nothing was delivered to {} ',
  '"This computer is offline"',
  '"Waybill had an internal error"',
  '"messages to {} wait for {other}"',
  '"put aside until',
])('the engine still says %s, by which the window knows that problem', (words) => {
  expect(SOURCE.includes(words)).toBe(true);
});
