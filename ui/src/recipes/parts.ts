// A recipe as the parts that a person fills in. Whatever is only an example in the manual is theirs to give.

import { fieldsOf, isTable, withValue, type Field, type Schema, type Values } from '../form/schema';
import { withBlankSecrets } from '../form/secrets';
import type { Catalog, Configuration, Configured } from '../generated/types';
import { ofKind } from '../lib/hub';
import { HEARTBEAT_FIELDS, REGION_FIELDS } from '../settings/general/fields';
import type { Recipe } from './recipe';

export type Choice = { type: 'new' } | { type: 'existing'; name: string } | { type: 'left out' };

export interface Part {
  /** `region` and `heartbeat` are keys at the top of the file. */
  kind: 'source' | 'destination' | 'region' | 'heartbeat';
  name: string;
  type: string;
  /** As the manual has them. */
  examples: Values;
  asked: Field[];
  others: Field[];
  values: Values;
  choice: Choice;
}

const MADE_UP = /example\.(org|com|net)\b/;
/** These have no value that suits everybody. */
const PERSONAL = ['run', 'allow', 'select', 'region'];
/** The manual's value may well do, so it is offered. */
const SUGGESTED = ['path', 'model', 'listen', 'move_to', 'before'];

const isSecret = ({ control }: Field, example: unknown): boolean =>
  control.type === 'secret' || (control.type === 'text-or-secret' && isTable(example));

function roleOf(field: Field, example: unknown): 'personal' | 'suggested' | 'fixed' {
  if (example === undefined) return 'fixed';
  const written = JSON.stringify(example);
  if (isSecret(field, example) || PERSONAL.includes(field.key) || MADE_UP.test(written)) return 'personal';
  return SUGGESTED.includes(field.key) || /localhost|"keyring":/.test(written) ? 'suggested' : 'fixed';
}

function toPart(kind: Part['kind'], name: string, type: string, fields: Field[], examples: Values): Part {
  const part: Part = { kind, name, type, examples, asked: [], others: [], values: withBlankSecrets(fields, examples), choice: { type: 'new' } };
  for (const field of fields) {
    const example = examples[field.key];
    const role = roleOf(field, example);
    if (role === 'fixed') part.others.push({ ...field, advanced: false });
    else part.asked.push({ ...field, required: true, fallback: undefined, example: isTable(example) ? undefined : example });
    if (role === 'personal') part.values = withValue(part.values, field.key, undefined);
  }
  return part;
}

/** A part that asks for nothing would only be a copy of one that the person has. */
function withTwin(part: Part, own: Configured[]): Part {
  const twin = part.asked.length === 0 && own.find((each) => each.type === part.type && canStandIn(part, each));
  return twin ? { ...part, choice: { type: 'existing', name: twin.name } } : part;
}

/** The country and the heartbeat are asked for only if the person has none yet. */
export function partsOf(recipe: Recipe, catalog: Catalog, now: Configuration): Part[] {
  const components = (['source', 'destination'] as const).flatMap((kind) =>
    ofKind(recipe, kind).map(({ name, type, settings }) => {
      const schema = ofKind(catalog, kind).find((entry) => entry.type === type)?.schema ?? {};
      return withTwin(toPart(kind, name, type, fieldsOf(schema as Schema), settings), ofKind(now, kind));
    }),
  );
  const { region, heartbeat } = recipe.general;
  return [
    ...(region && !now.general.region ? [toPart('region', 'region', 'region', REGION_FIELDS, { region })] : []),
    ...components,
    ...(heartbeat && !now.general.heartbeat ? [toPart('heartbeat', 'heartbeat', 'heartbeat', HEARTBEAT_FIELDS, heartbeat)] : []),
  ];
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/**
 * Sets a field, and each later one that has the same example and was not changed apart from it. So an account that
 * both reads and sends mail is typed once.
 */
export function fill(parts: Part[], part: Part, key: string, value: unknown): Part[] {
  const [example, before] = [part.examples[key], part.values[key]];
  const isShared = isTable(example) || String(example).includes('@');
  const fields = parts.flatMap((each) => each.asked.map((field) => ({ each, key: field.key })));
  const [own, ...later] = fields.slice(fields.findIndex((field) => field.each === part && field.key === key));
  const followers = later.filter(({ each, key }) => isShared && same(each.examples[key], example) && same(each.values[key], before));
  return parts.map((each) => {
    const keys = [own, ...followers].flatMap((field) => (field?.each === each ? [field.key] : []));
    return keys.length === 0 ? each : { ...each, values: keys.reduce((values, key) => withValue(values, key, value), each.values) };
  });
}

/** Any of these shows a person a text, so one can stand in for another. */
const MESSENGERS = ['notify', 'ntfy', 'telegram', 'matrix', 'slack', 'discord', 'smtp'];
/** A recipe does its job whatever these are. */
const PREFERENCES = ['every', 'quiet', 'tags', 'timeout', 'on_doubt'];

/** Whether something that the person has does what the recipe needs of this part. */
export function canStandIn(part: Part, { type, settings }: Configured): boolean {
  if (Boolean(settings.reply) !== Boolean(part.examples.reply) || settings.enabled === false) return false;
  if (part.kind === 'destination' && !settings.reply && [type, part.type].every((each) => MESSENGERS.includes(each))) return true;
  const needed = part.others.filter(({ key }) => key in part.examples && !PREFERENCES.includes(key));
  return type === part.type && needed.every(({ key }) => same(settings[key], part.examples[key]));
}

/** The part's settings. An address may be typed without its `https://`. */
export function settingsOf({ values, examples }: Part): Values {
  const isBare = (key: string, value: unknown) =>
    typeof value === 'string' && !value.includes('://') && String(JSON.stringify(examples[key])).startsWith('"https://');
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, isBare(key, value) ? `https://${value}` : value]));
}
