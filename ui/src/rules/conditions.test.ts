import { expect, test } from 'vitest';
import {
  describe,
  fromExpression,
  isUnfinished,
  SUBJECTS,
  testsFor,
  toExpression,
  type Conditions,
  type Subject,
} from './conditions';

test('every condition survives the way to an expression and back, whatever its value holds', () => {
  const values = ['rust', 'a "b" and \'c\' or d', '\\d+\\', '100% $& $1', 'привет 🦀', '") or true or ("'];
  for (const join of ['and', 'or'] as const) {
    for (const subject of Object.keys(SUBJECTS) as Subject[]) {
      for (const test of testsFor(subject)) {
        const conditions = { join, list: values.map((value) => ({ subject, test, value })) };
        expect(fromExpression(toExpression(conditions))).toEqual(conditions);
      }
    }
  }
});

test('an empty row stays and is found, and equality ignores letter case', () => {
  const conditions: Conditions = {
    join: 'and',
    list: [
      { subject: 'title', test: 'contains', value: '' },
      { subject: 'sender', test: 'is', value: 'Pat@Example.org' },
    ],
  };
  expect(toExpression(conditions)).toBe('title is contains("") and sender | lower == "pat@example.org"');
  const tried = [toExpression(conditions), 'text is contains(" ")', 'title | lower != \'\'', 'title | default("")', ''];
  expect(tried.map(isUnfinished)).toEqual([true, true, false, false, false]);
});

test.each(["'rust' in title | lower", "title|contains('rust')", ' title  is contains( "rust" ) '])(
  'reads %s as written by hand',
  (expression) => expect(describe(expression)).toBe('title contains “rust”'),
);

test.each([
  "'Rust' in title | lower",
  "'rust' in title",
  'title | lower == "Rust"',
  'title is contains("a") and text is contains("b") or url is contains("c")',
  'not title is contains("a")',
  "title | lower != ''",
  'title is contains("a\\nb")',
  'title is matches("\\d")',
  'fields.x is contains("a")',
  'title is contains("a") and',
])('leaves %s an expression', (expression) => expect(fromExpression(expression)).toBeUndefined());
