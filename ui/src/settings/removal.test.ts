import { expect, test } from 'vitest';
import type { RuleDefinition } from '../generated/types';
import { usesOf } from './removal';

const component = (name: string, settings = {}) => ({ name, type: 'outbox', settings, closed: false, answers: true });
const rule = (name: string, keys: Partial<RuleDefinition>) => ({ name, from: ['a'], via: [], to: [], then: [], ...keys });

const parts = {
  sources: [component('a', { tags: ['all', 'mine'], to: 'x' }), component('b', { tags: ['all'] })],
  destinations: [component('x'), component('y')],
  rule_definitions: [
    rule('Both', { from: ['tag:all'], to: ['x', 'y'] }),
    rule('Step', { from: ['tag:mine', 'b'], via: ['x'], to: ['y'] }),
    rule('Branch', { then: [{ when: 'title', to: ['x'] }, { to: ['y'] }] }),
  ],
  general: { region: null, retention: null, heartbeat: null, alerts: ['x'], agents: { coder: { send: 'x', read: ['b'] } } },
};

test('a destination is taken out of all that names it, and a rule that would change its meaning goes', () => {
  expect(usesOf(parts, 'destination', ['x']).map(({ edit }) => edit)).toMatchObject([
    { replaces: 'Both', rule: { to: ['y'] } },
    { type: 'remove_rule', name: 'Step' },
    { type: 'remove_rule', name: 'Branch' },
    { key: 'alerts', value: null },
    { draft: { settings: { to: [] } } },
    { grant: { send: [], read: ['b'] } },
  ]);
});

test('another can take its place everywhere', () => {
  expect(usesOf(parts, 'destination', ['x'], 'y').map(({ edit }) => edit)).toMatchObject([
    { rule: { to: ['y'] } },
    { rule: { via: ['y'] } },
    { rule: { then: [{ when: 'title', to: ['y'] }, { to: ['y'] }] } },
    { value: ['y'] },
    { draft: { settings: { to: ['y'] } } },
    { grant: { send: ['y'] } },
  ]);
});

test('a tag goes with its last source, and no sooner', () => {
  expect(usesOf(parts, 'source', ['a']).map(({ edit }) => edit)).toMatchObject([
    { replaces: 'Step', rule: { from: ['b'] } },
    { type: 'remove_rule', name: 'Branch' },
  ]);
  expect(usesOf(parts, 'source', ['a', 'b'])).toHaveLength(4);
});
