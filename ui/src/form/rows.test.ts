import { expect, test } from 'vitest';
import { rowFlaw, toRows, toTable } from './rows';

test('a renamed row keeps its own secret, whatever takes its old name', () => {
  const rows = toRows({ A: { hidden: true }, B: { hidden: true }, C: { keyring: 'c' } });
  const renamed = rows.map((row, index) => ({ ...row, name: ['B', 'A', 'D'][index] ?? '' }));
  expect(toTable(rows)).toEqual({ A: { hidden: true }, B: { hidden: true }, C: { keyring: 'c' } });
  expect(toTable(renamed)).toEqual({ B: { hidden: true, was: 'A' }, A: { hidden: true, was: 'B' }, D: { keyring: 'c' } });
});

test('a row that saving would lose is a flaw, and a blank one is not', () => {
  const rows = [['A', 'a'], [' A', 'b'], ['', 'c'], ['', undefined]].map(([name = '', content]) => ({ name, content }));
  expect(rows.map((row) => rowFlaw(row, rows) !== '')).toEqual([false, true, true, false]);
});
