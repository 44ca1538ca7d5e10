// A saved rule in words, and what it refers to.

import type { Configured, RuleDefinition } from '../generated/types';
import { number } from '../lib/format';
import { listOf } from '../lib/hub';
import { describe } from './conditions';
import { hasBranches } from './form';

/** The tag that an entry of `from` stands for. A source of that very name comes first. */
const tagOf = (entry: string, sources: Configured[]): string | undefined =>
  sources.some(({ name }) => name === entry) ? undefined : /^tag:(.*)/s.exec(entry)?.[1];

const tagsOf = (rule: RuleDefinition, sources: Configured[]): string[] =>
  rule.from.flatMap((entry) => tagOf(entry, sources) ?? []);

export const readsFrom = (rule: RuleDefinition, source: Configured, sources: Configured[]): boolean =>
  rule.from.includes(source.name) || tagsOf(rule, sources).some((tag) => listOf(source, 'tags').includes(tag));

export const sourcesOf = (rule: RuleDefinition, sources: Configured[]): Configured[] =>
  sources.filter((source) => readsFrom(rule, source, sources));

export const sendsTo = ({ via, to, then }: RuleDefinition, destination: string): boolean =>
  [...via, ...to, ...then.flatMap((branch) => branch.to)].includes(destination);

const MOST_NAMED = 3;

export function describeFrom(from: string[], sources: Configured[]): string {
  const origin = (entry: string) => (tagOf(entry, sources) ? `sources tagged ${tagOf(entry, sources)}` : entry);
  const named = from.slice(0, MOST_NAMED).map(origin).join(', ');
  return from.length > MOST_NAMED ? `${named} and ${number(from.length - MOST_NAMED)} more` : named;
}

/** One line for the list of rules. */
export function summarize(rule: RuleDefinition, sources: Configured[]): string {
  const { from, via, to, then, digest, when, approve, limit } = rule;
  const steps = via.length > 0 ? ` through ${via.join(' then ')}` : '';
  const targets = hasBranches(rule) ? then.map((branch) => branch.to.join(' and ')).join(' or ') : to.join(', ');
  const asks = hasBranches(rule) ? then.map((branch) => branch.approve ?? approve) : [approve];
  return [
    `From ${describeFrom(from, sources)}${steps} to ${targets}`,
    digest && 'as a digest',
    when && `when ${describe(when)}`,
    asks.some(Boolean) && (asks.every(Boolean) ? 'after approval' : 'partly after approval'),
    limit && `limited to ${limit}`,
  ]
    .filter(Boolean)
    .join(', ');
}
