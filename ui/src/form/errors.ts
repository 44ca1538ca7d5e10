// The hub names a mistake by its place in the file. A form shows it at the field, in the form's words.

import type { RequestError } from '../generated/types';
import { capital, sentence } from '../lib/format';
import type { Field } from './schema';

export interface Placed {
  /** The dotted key of the field at fault. Without one, the text belongs to the whole form. */
  key?: string;
  text: string;
}

export interface Form {
  /** Its table in the file, such as `sources.blog`. Empty for the file's top. */
  table: string;
  fields: Pick<Field, 'key' | 'label'>[];
  /** The names of the rules, which the hub calls by their numbers. */
  rules?: string[];
}

/** Puts each field's label in the place of its `key`. */
export function withLabels(text: string, fields: Form['fields']): string {
  const label = (key: string) => fields.find((field) => field.key === key)?.label;
  return text.replace(/`([^`]+)`/g, (_, key: string) => `“${label(key) ?? key}”`);
}

function otherPart(table: string, rules: string[]): string {
  const rule = rules[Number(/rule (\d+)$/.exec(table)?.[1]) - 1];
  return rule === undefined ? table.replace(/^(source|destination|agent)s\.(.*)/s, 'The $1 “$2”') : `The rule “${rule}”`;
}

export function place({ code, key, message }: RequestError, { table, fields, rules = [] }: Form): Placed {
  const worded = (clause: string) => sentence(capital(withLabels(clause, fields)));
  if (code !== 'invalid') return { text: withLabels(message, fields) };

  const ownStarts = [`\`${key}\` of ${table}: `, `${key}: `, `${table}: `];
  const start = ownStarts.find((each) => message.startsWith(each));
  const other = start ? null : /^`[^`]+` of (.+?): (.*)/s.exec(message);
  if (other) return { text: `${otherPart(other[1] ?? '', rules)} would no longer work: ${withLabels(other[2] ?? '', [])}` };

  const clause = message.slice(start?.length ?? 0);
  const missing = /^the key `([^`]+)` is missing$/.exec(clause)?.[1];
  const at = [key, missing].filter(Boolean).join('.');
  if (!fields.some((field) => field.key === at.split(/[.[]/)[0])) return { text: worded(clause) };
  return { key: at, text: missing ? 'Fill this in.' : worded(clause) };
}
