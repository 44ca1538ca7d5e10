import { expect, test } from 'vitest';
import { anchorOf, PAGE, splice, type Row, type Rows } from './rows';

const rows = (newest: number, length: number) => Array.from({ length }, (_, n) => ({ id: `${newest - n}` }) as Row);

test('scrolling to the end loads every row once', () => {
  const all = rows(1234, 1234);
  let loaded: Rows = { list: [], complete: false };
  while (!loaded.complete) {
    const anchor = anchorOf(Math.max(0, loaded.list.length - 12));
    loaded = splice(loaded, anchor, all.slice(anchor, anchor + PAGE));
  }
  expect(loaded.list).toEqual(all);
});

test('new items join on at the top', () => {
  expect(splice({ list: rows(500, 500), complete: true }, 0, rows(503, PAGE))).toEqual({
    list: rows(503, 503),
    complete: true,
  });
});

test('a flood of new items leaves no hidden gap', () => {
  expect(splice({ list: rows(500, 500), complete: true }, 0, rows(900, PAGE))).toEqual({
    list: rows(900, PAGE),
    complete: false,
  });
});
