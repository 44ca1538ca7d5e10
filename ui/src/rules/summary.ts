// A saved rule in words, and what it refers to.

import type { BranchDefinition, Configured, RuleDefinition } from '../generated/types';
import { listOf } from '../lib/hub';
import type { Setting } from '../lib/words';
import { describe } from './conditions';
import { hasBranches, hasSeveralSteps } from './form';

/** The tag that an entry of `from` stands for. A source of that very name comes first. */
const tagOf = (entry: string, sources: Configured[]): string | undefined =>
  sources.some(({ name }) => name === entry) ? undefined : /^tag:(.*)/s.exec(entry)?.[1];

const tagsOf = (rule: RuleDefinition, sources: Configured[]): string[] =>
  rule.from.flatMap((entry) => tagOf(entry, sources) ?? []);

export const readsFrom = (rule: RuleDefinition, source: Configured, sources: Configured[]): boolean =>
  rule.from.includes(source.name) || tagsOf(rule, sources).some((tag) => listOf(source, 'tags').includes(tag));

export const sendsTo = ({ via, to, then }: RuleDefinition, destination: string): boolean =>
  [...via, ...to, ...then.flatMap((branch) => branch.to)].includes(destination);

/** One line for the list of rules. */
export function summarize(rule: RuleDefinition, sources: Configured[]): string {
  const { from, via, to, then, digest, when, approve, limit } = rule;
  const origin = (entry: string) => (tagOf(entry, sources) ? `sources tagged ${tagOf(entry, sources)}` : entry);
  const steps = via.length > 0 ? ` through ${via.join(' then ')}` : '';
  const targets = hasBranches(rule) ? then.map((branch) => branch.to.join(' and ')).join(' or ') : to.join(', ');
  const asks = hasBranches(rule) ? then.map((branch) => branch.approve ?? approve) : [approve];
  return [
    `From ${from.map(origin).join(', ')}${steps} to ${targets}`,
    digest && 'as a digest',
    when && `when ${describe(when)}`,
    asks.some(Boolean) && (asks.every(Boolean) ? 'after approval' : 'partly after approval'),
    limit && `limited to ${limit}`,
  ]
    .filter(Boolean)
    .join(', ');
}

type Entry = [label: string, value: string | null | undefined | false];

const present = (entries: Entry[]): Setting[] => entries.flatMap(([label, value]) => (value ? [{ label, value }] : []));

/** The keys that both a rule and a branch can have. A branch may set one to `false` to undo the rule's. */
function messageKeys({ title, html, attach, approve }: BranchDefinition): Entry[] {
  return [
    ['Title', title],
    ['HTML', html],
    ['Files', typeof attach === 'boolean' ? (attach ? 'All' : 'None') : attach],
    ['Approval', typeof approve === 'boolean' && (approve ? 'Each message waits for you' : 'Not needed')],
  ];
}

function branchText(branch: BranchDefinition, index: number): string {
  const condition = branch.when ? `When ${describe(branch.when)}` : index > 0 ? 'Otherwise' : 'Always';
  const own = present([['Message', branch.text], ...messageKeys(branch)]);
  return [`${condition}, to ${branch.to.join(', ')}`, ...own.map(({ label, value }) => `${label}: ${value}`)].join('\n');
}

/** What the rule has that its form cannot edit. */
export function fileOnlySettings(rule: RuleDefinition, sources: Configured[]): Setting[] {
  const tagged = (tag: string) => {
    const names = sources.filter((source) => listOf(source, 'tags').includes(tag)).map(({ name }) => name);
    return `${tag} (${names.join(', ') || 'no source'})`;
  };
  return present([
    ['Switched off', rule.enabled === false && 'It takes no items'],
    ['From the tags', tagsOf(rule, sources).map(tagged).join(', ')],
    ['Steps', hasSeveralSteps(rule) && rule.via.join(', then ')],
    ...rule.then.map((branch, index): Entry => [`Branch ${index + 1}`, branchText(branch, index)]),
    ...messageKeys(rule),
    ['Limit', rule.limit],
    ['Skips repeats of', rule.dedupe],
    ['Stops', rule.stop && 'Later rules do not get the items that it matches'],
  ]);
}
