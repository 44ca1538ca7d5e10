import { expect, test } from 'vitest';
import { matches, withChosen } from './choices';

test.each([
  ['', true],
  [' CAFE  news ', true],
  ['café sport', false],
  ['.*', false],
])('the search %j', (search, found) => expect(matches(search, ['Café', undefined, 'news'])).toBe(found));

test('choosing keeps the order, and what a search hides', () => {
  expect(withChosen(['c', 'a'], ['a', 'b'], true)).toEqual(['c', 'a', 'b']);
  expect(withChosen(['c', 'a'], ['a', 'b'], false)).toEqual(['c']);
});
