import { expect, test } from 'vitest';
import type { Item, JobView, RuleDefinition } from '../generated/types';
import { answerVariables, itemVariables } from './variables';
import { wayOf } from './way';

const [URGENT, REST] = [{ when: "result == 'urgent'", to: ['phone'] }, { to: ['phone', 'log'] }];
const SAVED: RuleDefinition = { name: 'Triage', from: ['inbox'], via: ['label'], to: [], then: [URGENT, REST] };

const JOBS = [
  { item: 'a', role: 'step', destination: 'label', state: 'delivered' },
  { item: 'b', role: 'step', destination: 'label', state: 'delivered' },
  { item: 'a', role: 'message', destination: 'phone', branch: 1, state: 'refused' },
  { item: 'b', role: 'message', destination: 'phone', branch: 2, state: 'delivered' },
  { item: 'b', role: 'message', destination: 'log', branch: 2, state: 'delivered' },
] as JobView[];

test('each part counts its own jobs, also after a branch is put before it', () => {
  const rule = { ...SAVED, then: [{ when: 'url', to: ['phone'] }, URGENT, REST] };
  const { trunk, ends } = wayOf(rule, SAVED, [], { jobs: JOBS });
  expect(trunk.map(({ counts }) => counts)).toEqual(['', '', '2 answered']);
  expect(ends.map(({ condition, destinations }) => [condition, ...destinations].map((part) => part?.counts))).toEqual([
    ['', ''],
    ['taken 1 time', '1 refused'],
    ['taken 1 time', '1 delivered', '1 delivered'],
  ]);
});

test('variables are written so that any key works', () => {
  const item = { attachments: [], fields: { price: 3, headers: { 'x-id': 'a\nb' } } } as unknown as Item;
  expect(itemVariables(item).slice(-2)).toEqual([
    { code: 'fields.price', example: '3' },
    { code: 'fields.headers["x-id"]', example: 'a b' },
  ]);
  expect(answerVariables({ via: ['my-step', 'last'] }).map(({ code }) => code)).toEqual(['results["my-step"]', 'result']);
});
