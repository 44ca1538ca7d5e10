// Between a table of names and values, and the rows in which it is edited. A list is several rows of one name.

import { isTable, type Values } from './schema';

export interface Row {
  name: string;
  content: unknown;
  /** Its name in the file, and its position if that name has a list. */
  savedAt?: string[];
}

export const toRows = (table: unknown): Row[] =>
  Object.entries(isTable(table) ? table : {}).flatMap(([name, content]) =>
    Array.isArray(content)
      ? content.map((entry: unknown, index) => ({ name, content: entry, savedAt: [name, `${index}`] }))
      : [{ name, content, savedAt: [name] }],
  );

function contentOf(name: string, rows: Row[]): unknown {
  const isList = rows.length > 1 || rows[0]?.savedAt?.length === 2;
  const contents = rows.map(({ content, savedAt }, index) => {
    // The hub finds a hidden secret by its place, so a row that has moved says where it was.
    const hasMoved = String(savedAt) !== String(isList ? [name, index] : [name]);
    return isTable(content) && content.hidden && hasMoved ? { hidden: true, was: savedAt } : (content ?? '');
  });
  return isList ? contents : contents[0];
}

export function toTable(rows: Row[]): Values | undefined {
  const names = [...new Set(rows.map(({ name }) => name.trim()))].filter((name) => name !== '');
  const entries = names.map((name) => [name, contentOf(name, rows.filter((row) => row.name.trim() === name))] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Why the row cannot be saved. Empty if it can. */
export function rowFlaw(row: Row, rows: Row[], mayRepeat = false): string {
  const name = row.name.trim();
  if (name === '') return row.content ? 'Give this row a name, or remove it.' : '';
  return mayRepeat || rows.find((each) => each.name.trim() === name) === row ? '' : 'Another row has this name.';
}
