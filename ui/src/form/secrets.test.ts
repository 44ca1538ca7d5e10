import { expect, test } from 'vitest';
import { readJson } from './json';
import { fieldsOf } from './schema';
import { firstBlankSecret, withBlankSecrets, withPlainSecrets } from './secrets';

const fields = fieldsOf({
  properties: {
    token: { format: 'secret' },
    url: { format: 'text-or-secret' },
    headers: { type: 'object', additionalProperties: { format: 'text-or-secret' } },
    json: { format: 'json' },
    oauth: { properties: { client_secret: { format: 'secret' } } },
  },
});

test('only newly typed secrets become plain', () => {
  const values = (typed: unknown) => ({
    token: typed,
    url: { hidden: true },
    headers: { Key: typed, Title: '{{ title }}' },
    json: { state: { new: 'data' }, list: [{ secret: typed }], both: { secret: { new: 'data' }, more: 1 } },
    oauth: { client_secret: typed },
    to: ['x'],
  });
  expect(withPlainSecrets(fields, values({ new: 'a' }))).toEqual(values('a'));
});

test("a preset's secrets must be typed before it is saved", () => {
  const preset = { url: 'https://example.org', headers: { Key: { keyring: 'a' } }, json: [{ secret: { keyring: 'b' } }] };
  const blank = withBlankSecrets(fields, preset);
  expect(blank.url).toBe(preset.url);
  expect(firstBlankSecret(fields, preset)).toBeUndefined();
  expect(firstBlankSecret(fields, blank)).toBe('headers.Key');
  expect(firstBlankSecret(fields, { ...blank, headers: { Key: { new: 'a' } } })).toBe('json.0');
});

test('JSON that the file could not hold as typed is a flaw', () => {
  expect(readJson(' ', '')).toEqual({ value: undefined });
  expect(readJson('{"a": [1, false, {}]}', '')).toEqual({ value: { a: [1, false, {}] } });
  for (const text of ['{"a": ', '{"a": [null]}', '{"id": 1234567890123456789}'])
    expect(readJson(text, '')).toHaveProperty('flaw');
  const shown = '{"id": 1234567890123456800}';
  expect(readJson(shown, shown)).toHaveProperty('value');
});
