// Turns a connector's JSON Schema into the fields of its form, so that a new connector needs no code here.

import type { PathKind } from '../lib/api';
import { capital } from '../lib/format';

export type Values = Record<string, unknown>;

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  examples?: unknown[];
  const?: unknown;
  enum?: unknown[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  'x-advanced'?: boolean;
  'x-path'?: PathKind;
  'x-program'?: boolean;
  'x-repeats'?: boolean;
  'x-random'?: boolean;
  'x-multiline'?: boolean;
  'x-may-be-empty'?: boolean;
}

export interface Choice {
  value: unknown;
  label: string;
}

/** A secret that another source or destination has, by where it is kept. */
export interface KnownSecret {
  owner: string;
  secret: Values;
}

export type Control =
  | { type: 'text' | 'multiline' | 'text-or-secret' | 'json' | 'duration' | 'number' | 'switch' | 'program' }
  /** With `mayBeEmpty`, an empty list means none, while no list means all. */
  | { type: 'list'; mayBeEmpty?: boolean }
  | { type: 'secret'; mayBeRandom?: boolean; known?: KnownSecret[] }
  | { type: 'path'; kind: PathKind }
  | { type: 'choice'; choices: Choice[] }
  | { type: 'map'; values: 'text' | 'secret' | 'text-or-secret'; mayRepeat?: boolean }
  | { type: 'group'; fields: Field[] };

export interface Field {
  key: string;
  label: string;
  help: string;
  required: boolean;
  advanced: boolean;
  /** What applies while the field is empty. */
  fallback: unknown;
  example: unknown;
  control: Control;
}

export const isTable = (value: unknown): value is Values =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const words = (key: string): string => capital(key.replaceAll('_', ' '));

/** Doc comments are wrapped by hand, and mark keys with backticks. */
export const prose = (text = ''): string => text.replace(/\s+/g, ' ').replaceAll('`', '');

const hasType = (schema: Schema, type: string): boolean => [schema.type].flat().includes(type);

/** The shapes that a value may take, without `null`: an optional key is simply left out. */
function shapes(schema: Schema): Schema[] {
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) return variants.flatMap(shapes);
  return schema.type === 'null' || schema.const === null ? [] : [schema];
}

function choices(shape: Schema): Choice[] {
  const values = shape.const === undefined ? (shape.enum ?? []) : [shape.const];
  const title = values.length === 1 ? shape.title : undefined;
  return values.filter((value) => value !== null).map((value) => ({ value, label: title ?? words(String(value)) }));
}

function control(schema: Schema): Control {
  if (schema['x-path']) return { type: 'path', kind: schema['x-path'] };
  if (schema['x-program']) return { type: 'program' };
  const all = shapes(schema);
  if (all.every((shape) => choices(shape).length > 0)) return { type: 'choice', choices: all.flatMap(choices) };
  // Where one value or several will do, a list covers both.
  if (all.some((shape) => hasType(shape, 'array'))) return { type: 'list', mayBeEmpty: schema['x-may-be-empty'] };

  const shape = all[0] ?? {};
  const format = schema['x-multiline'] ? 'multiline' : (shape.format ?? schema.format);
  if (format === 'secret') return { type: format, mayBeRandom: schema['x-random'] };
  if (format === 'duration' || format === 'multiline') return { type: format };
  if (format === 'text-or-secret' || format === 'json') return { type: format };
  if (shape.properties) return { type: 'group', fields: fieldsOf(shape) };
  if (hasType(shape, 'object')) {
    const inner = typeof shape.additionalProperties === 'object' ? shape.additionalProperties.format : undefined;
    return { type: 'map', values: inner === 'secret' || inner === 'text-or-secret' ? inner : 'text', mayRepeat: schema['x-repeats'] };
  }
  if (hasType(shape, 'boolean')) return { type: 'switch' };
  return { type: hasType(shape, 'integer') || hasType(shape, 'number') ? 'number' : 'text' };
}

export function fieldsOf(schema: Schema): Field[] {
  return Object.entries(schema.properties ?? {}).map(([key, property]) => ({
    key,
    label: property.title ?? words(key),
    help: prose(property.description),
    required: schema.required?.includes(key) ?? false,
    advanced: property['x-advanced'] ?? false,
    fallback: property.default ?? undefined,
    example: property.examples?.[0],
    control: control(property),
  }));
}

/** The first required field that is empty, with its dotted key. */
export function firstMissing(fields: Field[], values: Values): { key: string; label: string } | undefined {
  for (const { key, label, required, control } of fields) {
    const value = values[key];
    if (required && value === undefined) return { key, label };
    const inner = control.type === 'group' && isTable(value) && firstMissing(control.fields, value);
    if (inner) return { ...inner, key: `${key}.${inner.key}` };
  }
  return undefined;
}

/** Whether each entry of a list can be a line of one text. */
export const fitsLines = (list: unknown): boolean =>
  [list ?? []].flat().map(String).every((entry) => entry.trim() !== '' && !entry.includes('\n'));

/** A copy with that key set, or without it when the value is `undefined`. */
export function withValue(values: Values, key: string, value: unknown): Values {
  return Object.fromEntries(Object.entries({ ...values, [key]: value }).filter(([, each]) => each !== undefined));
}
