// What is wrong with a rule, and at which field. A branch's field has a key such as `then.0.when`.

import { withLabels, type Placed } from '../form/errors';
import type { RequestError, RuleDefinition } from '../generated/types';
import { capital, sentence } from '../lib/format';
import { isUnfinished } from './conditions';
import { hasBranches, type MessageKeys } from './form';

export const LABELS = {
  name: 'Name',
  from: 'From',
  when: 'When',
  dedupe: 'Skip repeats of',
  dedupe_group: 'Group for repeats',
  limit: 'Limit',
  digest: 'Digest',
  timezone: 'Time zone',
  via: 'Steps',
  to: 'To',
  text: 'Message',
  title: 'Title',
  html: 'HTML',
  attach: 'Files',
};

/** Gives what is wrong at a field, if anything is. */
export type ErrorAt = (key: string) => string | undefined;

type Check = [key: string, isWrong: unknown, text: string];

const EMPTY_VALUE = 'Give each condition a value, or remove it.';
const NO_DESTINATION = 'Choose at least one destination.';
const NO_ITEMS = 'This digest would go without its items. Insert “The list of items”, or leave the field empty.';

/** A step gets the whole digest, so its answer stands for the items. `waybill check` judges in the same way. */
const usesItems = (template: string): boolean => /\{[{%][^}]*\b(items|results?)\b/.test(template);

const messageChecks = ({ text, html, attach }: MessageKeys, { digest }: RuleDefinition): Check[] => [
  ['text', digest && text && !usesItems(text), NO_ITEMS],
  ['html', digest && html && !usesItems(html), NO_ITEMS],
  ['attach', typeof attach === 'string' && attach.trim() === '', 'Type a name or type, such as *.pdf.'],
];

function branchChecks(rule: RuleDefinition): Check[] {
  return rule.then.flatMap((branch, index) => {
    const checks: Check[] = [
      ['when', isUnfinished(branch.when ?? ''), EMPTY_VALUE],
      ['when', !branch.when && index < rule.then.length - 1, 'Add a condition. Only the last branch can do without.'],
      ['to', branch.to.length === 0, NO_DESTINATION],
      ...messageChecks(branch, rule),
    ];
    return checks.map(([key, ...rest]): Check => [`then.${index}.${key}`, ...rest]);
  });
}

/** What the form can tell by itself, including what the file would let pass. */
export function firstMistake(rule: RuleDefinition, otherNames: string[]): Required<Placed> | undefined {
  const checks: Check[] = [
    ['name', rule.name === '', 'Give the rule a name.'],
    ['name', otherNames.includes(rule.name), 'Another rule has that name.'],
    ['from', rule.from.length === 0, 'Choose at least one source.'],
    ['when', isUnfinished(rule.when ?? ''), EMPTY_VALUE],
    ['to', rule.to.length === 0 && !hasBranches(rule), NO_DESTINATION],
    ...branchChecks(rule),
    ['digest', rule.digest?.trim() === '', 'Type a schedule, such as 0 8 * * *.'],
    ...messageChecks(rule, rule),
  ];
  const [key, , text] = checks.find(([, isWrong]) => isWrong) ?? [];
  return key && text ? { key, text } : undefined;
}

const FIELDS = Object.entries(LABELS).map(([key, label]) => ({ key, label }));

export const worded = (clause: string): string => sentence(capital(withLabels(clause, FIELDS)));

/** The hub gives every mistake of a branch the key `then`, and its words tell the branch. */
function placeInBranch(clause: string, rule: RuleDefinition): Placed {
  const [start, key = 'attach', number] = /^(?:`(\w+)` of )?branch (\d+): /.exec(clause) ?? [];
  if (start) return { key: `then.${Number(number) - 1}.${key}`, text: worded(clause.slice(start.length)) };
  const index = rule.then.findIndex(({ to }) => to.includes(clause.split('"')[1] ?? ''));
  return { key: index < 0 ? undefined : `then.${index}.to`, text: worded(clause) };
}

export function placeMistake({ code, key, message }: RequestError, rule: RuleDefinition): Placed {
  if (code !== 'invalid' || key === null) return { text: message };
  const clause = message.replace(/^`\w+` of rule \d+: /, '').replace(/^rule ".*?": /, '');
  if (key === 'then') return placeInBranch(clause, rule);
  return { key: key in LABELS || key.startsWith('then.') ? key : undefined, text: worded(clause) };
}
