// Every key that a source or destination takes in the file has a field that can be edited.

import { render } from 'svelte/server';
import { describe, expect, test } from 'vitest';
import catalog from '../generated/catalog.json';
import FieldInput from './FieldInput.svelte';
import { fieldsOf, type Control, type Field, type Schema } from './schema';

const formsOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];

/** The JSON types that the schema takes. None for one that takes anything. */
const typesOf = (schema: Schema): string[] => formsOf(schema).flatMap(({ type }) => type ?? []).filter((type) => type !== 'null');

/** The JSON types whose values a control can write. The hub takes an id as a text, and one name as a list of one. */
function written(control: Control, { items }: { items?: Schema }): string[] {
  if (control.type === 'list' || control.type === 'program') return typesOf(items ?? {}).every((type) => type === 'string') ? ['array', 'string'] : [];
  if (control.type === 'group' || control.type === 'map') return ['object'];
  if (control.type === 'choice') return control.choices.map(({ value }) => (typeof value === 'number' ? 'integer' : typeof value));
  if (control.type === 'number') return ['integer', 'number'];
  return control.type === 'switch' ? ['boolean'] : ['string'];
}

const LINES = 'first\nsecond';

/** Values as the file may have them, each with what its field must show. */
function samplesFor(control: Control): [unknown, string][] {
  if (control.type === 'text' || control.type === 'multiline' || control.type === 'text-or-secret') return [[LINES, `>${LINES}</textarea>`]];
  if (control.type === 'list' || control.type === 'program') return [[['a', LINES], `>${LINES}</textarea>`]];
  if (control.type === 'secret') return [[{ hidden: true }, 'Type to replace it'], [{ new: LINES }, `>${LINES}</textarea>`], [{ env: 'NAME' }, '>NAME<']];
  if (control.type !== 'map' || control.values !== 'text-or-secret') return [];
  return [[{ name: control.mayRepeat ? ['a', LINES] : LINES }, `>${LINES}</textarea>`]];
}

function expectEditable(field: Field | undefined, schema: Schema): void {
  if (!field) throw new Error('It has no field');
  const { control } = field;
  const [taken, can] = [typesOf(schema), written(control, formsOf(schema).find((form) => 'items' in form) as object ?? {})];
  if (taken.length === 0) expect(control.type).toBe('json');
  const isId = taken.includes('string') && can.includes('string');
  expect(taken.filter((type) => !can.includes(type) && !(isId && type === 'integer'))).toEqual([]);

  for (const [value, shown] of [[undefined, field.label], ...samplesFor(control)] as [unknown, string][]) {
    const { body } = render(FieldInput, { props: { field, value } });
    expect(body).toContain(shown);
    expect(body).toMatch(/<(input|textarea|select|button)/);
    expect(body).not.toMatch(/ (readonly|disabled)\b/);
  }
  for (const [key, inner] of formsOf(schema).flatMap(({ properties }) => Object.entries(properties ?? {}))) {
    expectEditable(control.type === 'group' ? control.fields.find((each) => each.key === key) : undefined, inner);
  }
}

describe.each(Object.entries<{ type: string; schema: unknown }[]>(catalog))('%s', (_, entries) => {
  test.each(entries)('$type', (entry) => {
    const schema = entry.schema as Schema;
    const fields = fieldsOf(schema);
    // The hub also takes the keys of a schema's alternatives.
    const keys = [schema, ...formsOf(schema)].flatMap(({ properties }) => Object.entries(properties ?? {}));
    expect(keys.length).toBeGreaterThan(0);
    expect(new Set(fields.map(({ label }) => label)).size).toBe(fields.length);
    // A webhook's path is part of an address.
    const paths = fields.filter(({ key }) => /^(path|run|ca_file)$/.test(key) && entry.type !== 'webhook');
    expect(paths.filter(({ control }) => control.type !== 'path' && control.type !== 'program'), 'without a chooser').toEqual([]);
    for (const [key, property] of keys) {
      expect(() => expectEditable(fields.find((field) => field.key === key), property), key).not.toThrow();
    }
  });
});
