// Between a rule and its form. The form is a copy of the rule in which a field may be blank.

import type { BranchDefinition, RuleDefinition } from '../generated/types';

const LEAST_LIMIT = 100;
const LIMIT_PER_SOURCE = 10;

/** Its limit lets ordinary hours pass, and stops a loop or a flood. */
export function newRule(from: string[], sourceCount: number): RuleDefinition {
  const limit = `${Math.max(LEAST_LIMIT, LIMIT_PER_SOURCE * sourceCount)}/1h`;
  return { name: '', from, via: [], to: [], then: [], limit };
}

export const hasBranches = (rule: RuleDefinition): boolean => rule.then.length > 0;

export const toForm = (rule: RuleDefinition): RuleDefinition => JSON.parse(JSON.stringify(rule)) as RuleDefinition;

/** An empty template was written so on purpose, since a cleared field is null. */
const MAY_BE_EMPTY = ['text', 'title', 'html'];
/** These are null when they are not wanted, so a blank one has yet to be typed. */
const CHOSEN = ['attach', 'digest'];

function withoutBlanks<T extends object>(keys: T): T {
  const isBlank = (key: string, value: unknown) =>
    String(value ?? '').trim() === '' && !CHOSEN.includes(key) && !(value === '' && MAY_BE_EMPTY.includes(key));
  const kept = Object.entries(keys).filter(([key, value]) => Array.isArray(value) || (value !== null && !isBlank(key, value)));
  return Object.fromEntries(kept) as T;
}

export function toRule(form: RuleDefinition): RuleDefinition {
  const rule = toForm(form);
  return { ...withoutBlanks(rule), name: rule.name.trim(), then: rule.then.map(withoutBlanks) };
}

/** Adds a branch before the one that takes the rest. The rule's own destinations become that one. */
export function addBranch(form: RuleDefinition): number {
  if (form.to.length > 0) form.then.push({ to: form.to });
  form.to = [];
  const last = form.then.at(-1);
  const index = last && !last.when && last.to.length > 0 ? form.then.length - 1 : form.then.length;
  form.then.splice(index, 0, { to: [] });
  return index;
}

/** An only branch that took every item becomes the rule's own. One with a condition would then get more than before. */
export function removeBranch(form: RuleDefinition, index: number): void {
  const [removed] = form.then.splice(index, 1);
  if (removed && !removed.when && !hasBranches(form)) Object.assign(form, withoutBlanks(removed));
}

export function moved<T>(list: T[], from: number, to: number): T[] {
  return list.toSpliced(from, 1).toSpliced(to, 0, ...list.slice(from, from + 1));
}

/** The keys that both a rule and a branch can have. */
export type MessageKeys = Pick<BranchDefinition, 'text' | 'title' | 'html' | 'attach' | 'approve'>;

export const ITEM_LISTS = {
  text: '{% for item in items %}{{ item.title or item.text }} {{ item.url }}\n{% endfor %}',
  html: '<ul>{% for item in items %}<li><a href="{{ item.url }}">{{ item.title }}</a></li>{% endfor %}</ul>',
};
