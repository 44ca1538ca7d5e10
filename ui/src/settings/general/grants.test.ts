import { expect, test } from 'vitest';
import { CLIENTS, describeGrant } from './grants';

test('a name or path stays one word in the lines to paste', () => {
  const line = { program: '/opt/my apps/waybill', home: '/data/w' };
  expect(CLIENTS.Codex.lines("it's $(mine)", line)).toBe(
    `codex mcp add waybill --env WAYBILL_HOME=/data/w -- '/opt/my apps/waybill' mcp 'it'\\''s $(mine)'`,
  );
  expect(JSON.parse(CLIENTS.Cursor.lines('a"b', { program: 'waybill', home: null }))).toEqual({
    mcpServers: { waybill: { command: 'waybill', args: ['mcp', 'a"b'] } },
  });
});

test.each([
  [{}, 'Sends nothing. Reads nothing.'],
  [{ send: 'phone', read: ['tag:news'], approve: true }, 'Sends to phone, after your approval. Reads sources tagged news.'],
])('the grant %j', (grant, words) => expect(describeGrant(grant)).toBe(words));
