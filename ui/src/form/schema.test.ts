import { expect, test } from 'vitest';
import { fieldsOf, firstMissing, withValue, type Schema } from './schema';

const controlOf = (property: Schema) => fieldsOf({ properties: { key: property } })[0]?.control;

test.each<[Schema, string]>([
  [{ type: 'string' }, 'text'],
  [{ type: ['string', 'null'], format: 'secret' }, 'secret'],
  [{ anyOf: [{ type: 'string', format: 'duration' }, { type: 'null' }] }, 'duration'],
  [{ type: ['integer', 'null'], format: 'uint16' }, 'number'],
  [{ type: 'boolean' }, 'switch'],
  [{ type: ['array', 'null'] }, 'list'],
  [{ anyOf: [{ type: 'string' }, { type: 'array' }] }, 'list'],
  [{ anyOf: [{ type: 'string' }, { type: 'integer' }] }, 'text'],
  [{ type: 'string', format: 'text-or-secret' }, 'text-or-secret'],
  [{ format: 'json' }, 'json'],
  [{}, 'text'],
])('%j is edited as %s', (property, type) => {
  expect(controlOf(property)).toEqual({ type });
});

test('both spellings of an enum become choices, without null', () => {
  const plain = controlOf({ type: ['string', 'null'], enum: ['ask', 'send_again', null] });
  const documented = controlOf({
    anyOf: [{ oneOf: [{ const: 'tls', title: 'TLS' }, { enum: ['none'] }] }, { type: 'null' }],
  });
  expect(plain).toMatchObject({ choices: [{ value: 'ask' }, { value: 'send_again', label: 'Send again' }] });
  expect(documented).toMatchObject({ choices: [{ value: 'tls', label: 'TLS' }, { value: 'none' }] });
});

test('a map knows whether its values are secrets', () => {
  expect(controlOf({ type: 'object', additionalProperties: { type: 'string' } })).toEqual({
    type: 'map',
    values: 'text',
  });
  expect(controlOf({ type: 'object', additionalProperties: { format: 'secret' } })).toEqual({
    type: 'map',
    values: 'secret',
  });
});

const mail = fieldsOf({
  required: ['host'],
  properties: {
    host: { type: 'string', title: 'Server', description: 'Such as\n`imap.example.org`.' },
    ca_file: { type: ['string', 'null'], default: null, 'x-advanced': true },
    oauth: { type: ['object', 'null'], required: ['client_id'], properties: { client_id: { type: 'string' } } },
  },
});

test('labels, help and folding come from the schema, in its order', () => {
  expect(mail).toMatchObject([
    { label: 'Server', help: 'Such as imap.example.org.', required: true, advanced: false },
    { label: 'Ca file', required: false, advanced: true, fallback: undefined },
    { control: { type: 'group', fields: [{ key: 'client_id', required: true }] } },
  ]);
});

test('an optional group requires its keys only once it is used', () => {
  expect(firstMissing(mail, {})?.key).toBe('host');
  expect(firstMissing(mail, { host: 'h' })).toBeUndefined();
  expect(firstMissing(mail, { host: 'h', oauth: {} })?.key).toBe('oauth.client_id');
});

test('clearing a field removes its key and keeps false, zero and an empty list', () => {
  expect(withValue({ a: 1, b: false, c: 0, d: [] }, 'a', undefined)).toStrictEqual({ b: false, c: 0, d: [] });
});
