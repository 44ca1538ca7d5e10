// The hub names a setting by its key in the file, between backticks. The window names it by its field's label.

import { fieldsOf, type Field, type Schema } from '../form/schema';
import type { Catalog, CatalogEntry, ComponentRef, Configuration } from '../generated/types';
import { LABELS } from '../rules/mistakes';
import { configured, ofKind } from './hub';

/** The keys whose fields are not drawn from a connector's schema. */
const FIXED: Record<string, string> = {
  ...LABELS,
  stop: 'Keep its items from later rules',
  alerts: 'Send alerts to',
  heartbeat: 'Heartbeat',
  retention: 'Keep content for',
  env: 'A variable',
  command: 'A command',
};

export interface Known {
  catalog: Catalog;
  configuration: Pick<Configuration, 'sources' | 'destinations'>;
}

const flat = (fields: Field[]): Field[] =>
  fields.flatMap((field) => [field, ...(field.control.type === 'group' ? flat(field.control.fields) : [])]);

const labelIn = (entries: CatalogEntry[], key: string): string | undefined =>
  entries.flatMap(({ schema }) => flat(fieldsOf(schema as Schema))).find((field) => field.key === key)?.label;

/** One key can have several labels. The word before it may say whose it is, and else `about` does. */
function labelOf(key: string, owner: string, known?: Known, about?: ComponentRef): string | undefined {
  const fixed = Object.hasOwn(FIXED, key) ? FIXED[key] : undefined;
  if (!known || owner === 'rule') return fixed;
  const { catalog, configuration } = known;
  const type = about && configured(configuration, about)?.type;
  const own = about ? ofKind(catalog, about.kind).filter((entry) => entry.type === type) : [];
  const ofSource = owner === 'source' || owner === 'outbox' ? labelIn(catalog.sources, key) : undefined;
  if (about?.kind !== 'source' && ofSource) return ofSource;
  return labelIn(own, key) ?? fixed ?? labelIn([...catalog.sources, ...catalog.destinations], key);
}

/** Anything else between backticks, such as a program or part of a template, stays as it is. */
export function withFieldNames(text: string, known?: Known, about?: ComponentRef): string {
  return text.replace(/(set )?`([^`]+)`/g, (whole: string, set = '', quoted: string, at: number) => {
    const [, key = '', isSwitchedOn] = /^(\w+)( = true)?$/.exec(quoted) ?? [];
    const owner = /(\w+)'s $/.exec(text.slice(0, at))?.[1] ?? '';
    const label = labelOf(key, owner, known, about);
    if (!label) return whole;
    if (!isSwitchedOn) return `${set}“${label}”`;
    return set ? `switch on “${label}”` : `“${label}” switched on`;
  });
}
