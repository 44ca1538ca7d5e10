// The secrets among a form's values. A newly typed one is `{ new }`.

import type { CatalogPreset, Configured } from '../generated/types';
import { isTable, type Control, type Field, type KnownSecret, type Values } from './schema';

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
  const inRow = (each: unknown, at: string): unknown =>
    Array.isArray(each) ? each.map((entry, index) => inRow(entry, `${at}.${index}`)) : isTable(each) ? change(each, at) : each;
  return mapEntries(value, (each, name) => inRow(each, `${key}.${name}`));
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

/** The values with those of one preset in the place of another's. */
export function withPreset(fields: Field[], values: Values, old?: CatalogPreset, next?: CatalogPreset): Values {
  const typed = Object.entries(values).filter(([key]) => !(key in (old?.settings ?? {})));
  return { ...Object.fromEntries(typed), ...withBlankSecrets(fields, next?.settings ?? {}) };
}

/** The dotted key of the first secret that has yet to be typed. */
export function firstBlankSecret(fields: Field[], values: Values): string | undefined {
  const blank: string[] = [];
  mapSecrets(fields, values, (secret, key) => isTable(secret) && secret.new === '' && blank.push(key));
  return blank[0];
}

export const randomSecret = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(24)), (byte) => byte.toString(16).padStart(2, '0')).join('');

/** A secret that is written in the file itself is hidden from the window, so it cannot be shared. */
export const isReference = (secret: unknown): secret is Values =>
  isTable(secret) && ['keyring', 'env', 'command'].some((origin) => origin in secret);

/** One mail account both reads and sends. */
const serviceOf = (type: string): string => (type === 'smtp' ? 'imap' : type);

/** Lets each secret's field offer those that `others` of the same service have under its key. */
export function withKnownSecrets(fields: Field[], type: string, others: Configured[]): Field[] {
  return fields.map((field) => {
    if (field.control.type !== 'secret') return field;
    const known: KnownSecret[] = [];
    for (const { name, settings } of others.filter((other) => serviceOf(other.type) === serviceOf(type))) {
      const secret = settings[field.key];
      const isListed = known.some((each) => each.owner === name || JSON.stringify(each.secret) === JSON.stringify(secret));
      if (isReference(secret) && !isListed) known.push({ owner: name, secret });
    }
    return { ...field, control: { ...field.control, known } };
  });
}
