import { expect, test } from 'vitest';
import { parseSenders } from './senders';

test.each([
  ['\uFEFFa@example.org\r\n\r\n@example.com\r\n', ['a@example.org', '@example.com']],
  ['a@example.org b@example.org; a@example.org', ['a@example.org', 'b@example.org']],
  ['"Desk, Front" <desk@example.org>, Billing <billing@example.org>', ['desk@example.org', 'billing@example.org']],
  ['(202) 555-0100, +44 20 7946 0958', ['(202) 555-0100', '+44 20 7946 0958']],
  ['+12025550100 +12025550101', ['+12025550100', '+12025550101']],
  ['mailto:a@example.org\t@bot:example.org', ['a@example.org', '@bot:example.org']],
  ['Billing, Team <billing@example.org>', ['billing@example.org']],
  ['Doe, Pat <pat@example.org>; Roe, Kim <kim@example.org>, +12025550100', ['pat@example.org', 'kim@example.org', '+12025550100']],
  ['Billing\tb@example.org\nbackup', ['b@example.org', 'backup']],
  ['nightly backup', ['nightly backup']],
  [' ,\n', []],
])('%j', (text, senders) => expect(parseSenders(text)).toEqual(senders));
