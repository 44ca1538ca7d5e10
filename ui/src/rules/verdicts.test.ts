import { expect, test } from 'vitest';
import type { Preview, PreviewMessage, VerdictResult } from '../generated/types';
import { caption, explain, tally } from './verdicts';

const preview = (result: VerdictResult, ...messages: Partial<PreviewMessage>[]) =>
  ({ allowed: true, result, messages: messages.map((message) => ({ gathers: [], ...message })) }) as unknown as Preview;

test('a condition that does not hold names its failed part, unless that is all of it', () => {
  const failed_part = 'title is contains("b")';
  const verdict = { rule: 'Both', result: 'not_matched', failed_part } as const;
  expect(explain({ ...verdict, detail: `text is contains("a") and ${failed_part}` })).toEqual([
    'text contains “a” and title contains “b”',
    'The part that does not hold: title contains “b”',
  ]);
  expect(explain({ ...verdict, detail: failed_part })).toEqual(['title contains “b”']);
});

test('a duplicate and an item without a branch are not counted as sent', () => {
  const previews = [preview('matched', {}, {}), preview('duplicate'), preview('no_branch')];
  expect(tally(previews)).toBe('1 of the last 3 items would be sent.');
});

test('a reply that goes to nobody is not counted as sent', () => {
  const declined = { not_sent: 'No reply is sent' };
  expect(tally([preview('matched', declined), preview('matched', declined, {})])).toBe('1 of the last 2 items would be sent.');
});

test('a caption names the branch, the digest and the condition', () => {
  const message = { role: 'message', destination: 'phone', branch: 2, gathers: ['a', 'b'], only_if: 'result' };
  expect(caption(message as PreviewMessage)).toBe('To phone, branch 2, one digest of 2 items, only if result');
});

test('nothing is promised that an answer or a person has yet to decide', () => {
  expect(tally([preview('matched', { only_if: "result == 'urgent'" })])).toBe('1 of the last 1 item would match.');
  expect(tally([preview('matched', { hold: 'approval' })])).toBe('1 of the last 1 item would match.');
  expect(tally([preview('matched', { hold: 'quiet' })])).toBe('1 of the last 1 item would be sent.');
});
