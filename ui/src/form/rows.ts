// Between a table of names and values, and the rows in which it is edited.

import { isTable, type Values } from './schema';

export interface Row {
  name: string;
  content: unknown;
  /** Its name in the file. */
  savedAs?: string;
}

export const toRows = (table: unknown): Row[] =>
  Object.entries(isTable(table) ? table : {}).map(([name, content]) => ({ name, content, savedAs: name }));

/** The hub finds a hidden secret by its name, so a renamed row says what that was. */
function entry({ name, content, savedAs }: Row): [string, unknown] {
  const hasMoved = isTable(content) && content.hidden && savedAs !== name.trim();
  return [name.trim(), hasMoved ? { hidden: true, was: savedAs } : (content ?? '')];
}

export function toTable(rows: Row[]): Values | undefined {
  const named = rows.filter(({ name }) => name.trim() !== '');
  return named.length > 0 ? Object.fromEntries(named.map(entry)) : undefined;
}

/** Why saving would lose the row. Empty if it would not. */
export function rowFlaw(row: Row, rows: Row[]): string {
  const name = row.name.trim();
  if (name === '') return row.content ? 'Give this row a name, or remove it.' : '';
  return rows.find((each) => each.name.trim() === name) === row ? '' : 'Another row has this name.';
}
