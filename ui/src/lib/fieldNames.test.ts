import { expect, test } from 'vitest';
import type { ComponentRef } from '../generated/types';
import { withFieldNames, type Known } from './fieldNames';

const entry = (type: string, titles: Record<string, string>) => ({
  type,
  presets: [],
  schema: { properties: Object.fromEntries(Object.entries(titles).map(([key, title]) => [key, { title }])) },
});

const known: Known = {
  catalog: {
    sources: [entry('page', { select: 'Part of the page' }), entry('json', { select: 'Part of the reply', accept_any: 'Accept any reply' }), entry('outbox', { to: 'May send to' })],
    destinations: [entry('smtp', { to: 'Recipients', title: 'Subject' })],
  },
  configuration: { sources: [{ name: 'api', type: 'json' }] as never[], destinations: [{ name: 'mail', type: 'smtp' }] as never[] },
};
const api: ComponentRef = { kind: 'source', name: 'api' };
const mail: ComponentRef = { kind: 'destination', name: 'mail' };

test.each<[string, ComponentRef | undefined, string]>([
  ['Correct `select`.', api, 'Correct “Part of the reply”.'],
  ['Correct `select`.', undefined, 'Correct “Part of the page”.'],
  ['Or set `accept_any = true`.', api, 'Or switch on “Accept any reply”.'],
  ["It left the source's `to`. Correct `to`.", mail, 'It left the source\'s “May send to”. Correct “Recipients”.'],
  ["Fix the rule's `title` or `when`.", mail, 'Fix the rule\'s “Title” or “When”.'],
  ['Add one to `alerts`.', undefined, 'Add one to “Send alerts to”.'],
  ['The command `pass` or `constructor`, or a lone `', mail, 'The command `pass` or `constructor`, or a lone `'],
])('%s', (text, about, expected) => {
  expect(withFieldNames(text, known, about)).toBe(expected);
});
