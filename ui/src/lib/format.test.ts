import { expect, test } from 'vitest';
import { sentence } from './format';

test('a name at the start of a clause keeps its spelling', () => {
  for (const clause of ['team is disabled', 'false failed', 'items is silent', 'queue.db is damaged']) {
    expect(sentence(clause)).toBe(`${clause}.`);
  }
});

test("Waybill's own words get a capital", () => {
  expect(sentence('items saved, automations held')).toBe('Items saved, automations held.');
  expect(sentence('nothing new comes from blog')).toBe('Nothing new comes from blog.');
  expect(sentence('reminders come from the last copy')).toBe('Reminders come from the last copy.');
});
