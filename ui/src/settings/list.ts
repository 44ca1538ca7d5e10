// The list of sources or destinations: what it shows, in which order, and what can be done to a selection.

import { withValue } from '../form/schema';
import type { ComponentKind, ComponentState, Configured, FileEdit } from '../generated/types';
import { listOf } from '../lib/hub';
import { matches } from '../parts/choices';

export interface Row {
  name: string;
  /** What its type calls itself. */
  title: string;
  tags: string[];
  /** Its address or path, unless that is a secret. */
  address: string;
  state?: ComponentState;
  /** Why it is not running well. */
  cause?: string;
  rules: number;
}

const byWords = new Intl.Collator('en', { numeric: true, sensitivity: 'base' }).compare;
const WORST_FIRST: (ComponentState | undefined)[] = ['failed', 'degraded', 'disabled', 'running', undefined];

export const ORDERS = {
  'As added': () => 0,
  'By name': (a: Row, b: Row) => byWords(a.name, b.name),
  'By type': (a: Row, b: Row) => byWords(a.title, b.title) || byWords(a.name, b.name),
  'Trouble first': (a: Row, b: Row) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state),
  'Unused first': (a: Row, b: Row) => a.rules - b.rules,
};

export interface View {
  search: string;
  /** Empty for any. */
  tag: string;
  order: keyof typeof ORDERS;
}

export function visible(rows: Row[], { search, tag, order }: View): Row[] {
  const isWanted = (row: Row) =>
    (tag === '' || row.tags.includes(tag)) && matches(search, [row.name, row.title, row.address, ...row.tags]);
  return rows.filter(isWanted).toSorted(ORDERS[order]);
}

export const allTags = (sources: Configured[]): string[] =>
  [...new Set(sources.flatMap((source) => listOf(source, 'tags')))].toSorted(byWords);

/** A rule's `from` for just these sources: each tag that no other source has, and the names of the rest. */
export function shortestFrom(names: string[], sources: Configured[]): string[] {
  const [inside, outside] = [true, false].map((wanted) => sources.filter(({ name }) => names.includes(name) === wanted));
  const foreign = allTags(outside ?? []);
  const tags = allTags(inside ?? []).filter((tag) => !foreign.includes(tag));
  const untagged = (inside ?? []).filter((source) => !listOf(source, 'tags').some((tag) => tags.includes(tag)));
  return [...tags.map((tag) => `tag:${tag}`), ...untagged.map(({ name }) => name)];
}

/** The sheet of a new rule that reads these entries. */
export const newRuleFrom = (from: string[]) => ({ type: 'rule', from }) as const;

/** Gives one key of each component the value that `change` makes for it. `undefined` clears the key. */
export function setEach(kind: ComponentKind, all: Configured[], key: string, change: (each: Configured) => unknown): FileEdit[] {
  return all.map((each) => ({
    type: 'set_component',
    component: { kind, name: each.name },
    draft: { type: each.type, settings: withValue(each.settings, key, change(each)) },
  }));
}
