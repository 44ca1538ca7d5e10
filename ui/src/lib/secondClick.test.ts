import { expect, test } from 'vitest';
import { isSecondClick } from './secondClick';

const first = { detail: 1, timeStamp: 1000, clientX: 50, clientY: 50 };

test.each([
  ['the system calls it a double click', { detail: 2, timeStamp: 1900 }, true],
  ['it is quick, and the hand slips', { timeStamp: 1300, clientX: 53 }, true],
  ['it comes later', { timeStamp: 1600 }, false],
  ['it is elsewhere', { timeStamp: 1100, clientY: 90 }, false],
  ['it is a key', { detail: 0, timeStamp: 1100 }, false],
])('when %s', (_, click, expected) => expect(isSecondClick(first, { ...first, ...click })).toBe(expected));
