import { expect, test } from 'vitest';
import { silences } from './silence';

test('days of refusals are silent too, and a weekend is not', () => {
  const days = [1, 0, 0, 3, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0].map((delivered) => ({
    date: '',
    delivered,
    refused: 1,
    dropped: 0,
    unknown: 0,
  }));
  expect(silences(days)).toEqual([
    { start: 4, days: 5 },
    { start: 10, days: 4 },
  ]);
});
