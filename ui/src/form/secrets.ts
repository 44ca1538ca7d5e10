// The secrets among a form's values. A newly typed one is `{ new }`.

import { isTable, type Control, type Field, type Values } from './schema';

/** Gets a secret and its dotted key, and gives what stands in its place. */
type Change = (secret: unknown, key: string) => unknown;

/** A secret that has yet to be typed. */
export const BLANK = { new: '' };

const mapEntries = (table: Values, change: (value: unknown, name: string) => unknown): Values =>
  Object.fromEntries(Object.entries(table).map(([name, value]) => [name, change(value, name)]));

/** Among data, only `{ secret: … }` with no other key is a secret. The hub reads it in the same way. */
function isWrapped(value: unknown): value is { secret: unknown } {
  if (!isTable(value) || Object.keys(value).length !== 1) return false;
  return typeof value.secret === 'string' || (isTable(value.secret) && !('secret' in value.secret));
}

export function mapJsonSecrets(value: unknown, change: Change, key = ''): unknown {
  const inner = (each: unknown, step: string | number) => mapJsonSecrets(each, change, key ? `${key}.${step}` : `${step}`);
  if (isWrapped(value)) return { secret: change(value.secret, key) };
  if (Array.isArray(value)) return value.map(inner);
  return isTable(value) ? mapEntries(value, inner) : value;
}

function mapValue(control: Control | undefined, value: unknown, change: Change, key: string): unknown {
  if (control?.type === 'json') return mapJsonSecrets(value, change, key);
  if (!control || !isTable(value)) return value;
  if (control.type === 'group') return mapSecrets(control.fields, value, change, `${key}.`);
  if (control.type !== 'map') return change(value, key);
  return mapEntries(value, (each, name) => (isTable(each) ? change(each, `${key}.${name}`) : each));
}

function mapSecrets(fields: Field[], values: Values, change: Change, start = ''): Values {
  const controlOf = (name: string) => fields.find(({ key }) => key === name)?.control;
  return mapEntries(values, (value, name) => mapValue(controlOf(name), value, change, start + name));
}

/** Turns each newly typed secret into a plain string, for a person who has no keyring and chose the file. */
export const withPlainSecrets = (fields: Field[], values: Values): Values =>
  mapSecrets(fields, values, (secret) => (isTable(secret) ? (secret.new ?? secret) : secret));

/** A preset names keyring entries that do not exist yet, so the form asks for each. */
export const withBlankSecrets = (fields: Field[], values: Values): Values => mapSecrets(fields, values, () => BLANK);

/** The dotted key of the first secret that has yet to be typed. */
export function firstBlankSecret(fields: Field[], values: Values): string | undefined {
  const blank: string[] = [];
  mapSecrets(fields, values, (secret, key) => isTable(secret) && secret.new === '' && blank.push(key));
  return blank[0];
}
