// A recipe as the parts that a person fills in. Whatever is only an example in the manual is theirs to give.

import { fieldsOf, isTable, withValue, type Field, type Schema, type Values } from '../form/schema';
import { isReference, withBlankSecrets, withKnownSecrets } from '../form/secrets';
import type { Catalog, Configuration, Configured } from '../generated/types';
import { listOf, ofKind } from '../lib/hub';
import { HEARTBEAT_FIELDS, REGION_FIELDS } from '../settings/general/fields';
import type { Recipe } from './recipe';

export type Choice =
  | { type: 'new' }
  | { type: 'existing'; name: string }
  /** All of the person's sources that have this tag. */
  | { type: 'tagged'; tag: string }
  | { type: 'left out' };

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
  /** What runs the script that the recipe's page gives for this command. It needs no file. */
  givenProgram?: string[];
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

/** Nobody knows their Telegram id until they have written to the bot. Till then the source allows nobody. */
const isFoundLater = (type: string, { key }: Field): boolean => type === 'telegram' && key === 'allow';

function toPart(kind: Part['kind'], name: string, type: string, fields: Field[], examples: Values): Part {
  const part: Part = { kind, name, type, examples, asked: [], others: [], values: withBlankSecrets(fields, examples), choice: { type: 'new' } };
  for (const field of fields) {
    const example = examples[field.key];
    const role = roleOf(field, example);
    if (role === 'fixed') part.others.push({ ...field, advanced: false });
    else part.asked.push({ ...field, required: !isFoundLater(type, field), fallback: undefined, example: isTable(example) ? undefined : example });
    if (role === 'personal') part.values = withValue(part.values, field.key, undefined);
  }
  return part;
}

/** A part that asks for nothing would only be a copy of one that the person has. So would an example of their tag. */
function withTwin(part: Part, own: Configured[]): Part {
  const tag = [part.examples.tags].flat().find((tag) => own.some((each) => listOf(each, 'tags').includes(String(tag))));
  if (typeof tag === 'string') return { ...part, choice: { type: 'tagged', tag } };
  const twin = part.asked.length === 0 && own.find((each) => each.type === part.type && canStandIn(part, each));
  return twin ? { ...part, choice: { type: 'existing', name: twin.name } } : part;
}

function withScript(part: Part, script: string | undefined): Part {
  if (part.type !== 'command' || script === undefined) return part;
  const run = ['python3', '-c', script];
  return { ...part, givenProgram: run, values: { ...part.values, run } };
}

/** The country and the heartbeat are asked for only if the person has none yet. */
export function partsOf(recipe: Recipe, catalog: Catalog, now: Configuration, script?: string): Part[] {
  const components = (['source', 'destination'] as const).flatMap((kind) =>
    ofKind(recipe, kind).map(({ name, type, settings }) => {
      const schema = ofKind(catalog, kind).find((entry) => entry.type === type)?.schema ?? {};
      const fields = withKnownSecrets(fieldsOf(schema as Schema), type, [...now.sources, ...now.destinations]);
      return withTwin(withScript(toPart(kind, name, type, fields, settings), script), ofKind(now, kind));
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

/** Gives `value` to each later field that has the same example as this one, unless it was changed apart from it. */
function passOn(parts: Part[], part: Part, key: string, before: unknown, value: unknown): Part[] {
  const example = part.examples[key];
  if (!isTable(example) && !String(example).includes('@')) return parts;
  const fields = parts.flatMap((each) => each.asked.map((field) => ({ each, key: field.key })));
  const later = fields.slice(1 + fields.findIndex((field) => idOf(field.each) === idOf(part) && field.key === key));
  const followers = later.filter(({ each, key }) => same(each.examples[key], example) && same(each.values[key], before));
  return parts.map((each) => {
    const keys = followers.flatMap((field) => (field.each === each ? [field.key] : []));
    return keys.length === 0 ? each : { ...each, values: keys.reduce((values, key) => withValue(values, key, value), each.values) };
  });
}

export const idOf = ({ kind, name }: Pick<Part, 'kind' | 'name'>): string => `${kind}.${name}`;

export const changed = (parts: Part[], part: Part, changes: Partial<Part>): Part[] =>
  parts.map((each) => (idOf(each) === idOf(part) ? { ...each, ...changes } : each));

/** Sets a field, and those that follow it. So an account that both reads and sends mail is typed once. */
export function fill(parts: Part[], part: Part, key: string, value: unknown): Part[] {
  return passOn(changed(parts, part, { values: withValue(part.values, key, value) }), part, key, part.values[key], value);
}

/** Sets what is used as a part. Later parts take its account, so a bot that the person has keeps its one token. */
export function choose(parts: Part[], part: Part, choice: Choice, own: Configured[]): Part[] {
  function valueWith(chosen: Choice, key: string): unknown {
    if (chosen.type !== 'existing') return part.values[key];
    const value = own.find(({ name, type }) => name === chosen.name && type === part.type)?.settings[key];
    return typeof value === 'string' || isReference(value) ? value : undefined;
  }
  return part.asked.reduce(
    (all, { key }) => passOn(all, part, key, valueWith(part.choice, key), valueWith(choice, key)),
    changed(parts, part, { choice }),
  );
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
