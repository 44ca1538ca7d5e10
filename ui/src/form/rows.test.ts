import { expect, test } from 'vitest';
import { rowFlaw, toRows, toTable } from './rows';

test('a renamed row keeps its own secret, whatever takes its old name', () => {
  const rows = toRows({ A: { hidden: true }, B: { hidden: true }, C: { keyring: 'c' } });
  const renamed = rows.map((row, index) => ({ ...row, name: ['B', 'A', 'D'][index] ?? '' }));
  expect(toTable(rows)).toEqual({ A: { hidden: true }, B: { hidden: true }, C: { keyring: 'c' } });
  expect(toTable(renamed)).toEqual({ B: { hidden: true, was: ['A'] }, A: { hidden: true, was: ['B'] }, D: { keyring: 'c' } });
});

test('a row that saving would lose is a flaw, and a blank one is not', () => {
  const rows = [['A', 'a'], [' A', 'b'], ['', 'c'], ['', undefined]].map(([name = '', content]) => ({ name, content }));
  expect(rows.map((row) => rowFlaw(row, rows) !== '')).toEqual([false, true, true, false]);
});

test('a list is several rows of one name, and each keeps its own secret', () => {
  const table = { tag: ['a', { hidden: true }], lone: ['b'], text: 'one\ntwo' };
  const rows = toRows(table);
  expect(toTable(rows)).toEqual(table);
  expect(toTable(rows.slice(1, 2))).toEqual({ tag: [{ hidden: true, was: ['tag', '1'] }] });
  expect(toTable([...rows.slice(3), { name: 'text', content: 'c' }])).toEqual({ text: ['one\ntwo', 'c'] });
  expect(rows.map((row) => rowFlaw(row, rows, true))).toEqual(['', '', '', '']);
});
