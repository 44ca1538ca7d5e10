import { expect, test } from 'vitest';
import { place, type Placed } from './errors';

const fields = [
  { key: 'port', label: 'Port' },
  { key: 'headers', label: 'Headers' },
  { key: 'from', label: 'From' },
];

test.each<[string | null, string, Placed]>([
  ['port', '`port` of destinations.s: m: must be a whole number', { key: 'port', text: 'Must be a whole number.' }],
  ['port', 'port: needs `from` too', { key: 'port', text: 'Needs “From” too.' }],
  ['headers.A', 'headers.A: is no header', { key: 'headers.A', text: 'Is no header.' }],
  [null, 'destinations.s: m: the key `port` is missing', { key: 'port', text: 'Fill this in.' }],
  [null, 'destinations.s: m: give `port` or `from`', { text: 'Give “Port” or “From”.' }],
  ['from', '`from` of rule 2: no source has the tag "a"', { text: 'The rule “News” would no longer work: no source has the tag "a"' }],
  ['read', '`read` of agents.coder: no such tag', { text: 'The agent “coder” would no longer work: no such tag' }],
])('%s, %s', (key, message, placed) => {
  const form = { table: 'destinations.s: m', fields, rules: ['Mail', 'News'] };
  expect(place({ code: 'invalid', key, message, remedy: null }, form)).toEqual(placed);
});
