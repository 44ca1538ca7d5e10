// What uses a source or destination, and how each of those changes when it is removed.

import type { ComponentKind, Configuration, Configured, FileEdit, RuleDefinition } from '../generated/types';
import { listOf, ofKind } from '../lib/hub';

export interface Use {
  /** Such as `The rule “News”`. */
  what: string;
  /** What becomes of it, as the rest of that sentence. */
  outcome: string;
  /** Set for a rule, which the person can open. */
  rule?: string;
  edit: FileEdit;
}

type Parts = Pick<Configuration, 'sources' | 'destinations' | 'rule_definitions' | 'general'>;

/** The ways to name what goes: its names, and each tag that no other source has. */
function vanishing(parts: Parts, kind: ComponentKind, names: string[]): Set<string> {
  const staying = ofKind(parts, kind).filter(({ name }) => !names.includes(name));
  const entriesOf = (all: Configured[]) => all.flatMap((each) => [each.name, ...listOf(each, 'tags').map((tag) => `tag:${tag}`)]);
  const kept = new Set(entriesOf(staying));
  return new Set(entriesOf(ofKind(parts, kind)).filter((entry) => !kept.has(entry)));
}

class Change {
  constructor(
    private readonly gone: Set<string>,
    readonly replacement: string | undefined,
  ) {}

  touches = (entries: string[]): boolean => entries.some((entry) => this.gone.has(entry));

  apply(entries: string[]): string[] {
    if (!this.touches(entries)) return entries;
    return [...new Set(entries.flatMap((entry) => (this.gone.has(entry) ? (this.replacement ?? []) : entry)))];
  }

  outcome(verb: string, left: string[]): string {
    if (this.replacement) return `will ${verb} ${this.replacement} instead`;
    return left.length > 0 ? 'keeps its others' : `will ${verb} nothing`;
  }
}

function ruleUse(rule: RuleDefinition, kind: ComponentKind, change: Change): Use[] {
  const lists = kind === 'source' ? [rule.from] : [rule.via, rule.to, ...rule.then.map(({ to }) => to)];
  const touched = lists.filter(change.touches);
  if (touched.length === 0) return [];
  const [what, name] = [`The rule “${rule.name}”`, rule.name];
  // Without one of its steps or branches, a rule would send other things, or to other people.
  const losesStep = !change.replacement && touched.includes(rule.via);
  if (losesStep || touched.some((list) => change.apply(list).length === 0)) {
    return [{ what, rule: name, outcome: 'cannot work without it, and is removed too', edit: { type: 'remove_rule', name } }];
  }
  const then = rule.then.map((branch) => ({ ...branch, to: change.apply(branch.to) }));
  const keys = kind === 'source' ? { from: change.apply(rule.from) } : { via: change.apply(rule.via), to: change.apply(rule.to), then };
  const edit = { type: 'save_rule', replaces: name, rule: { ...rule, ...keys } } as const;
  return [{ what, rule: name, outcome: change.outcome('use', touched.flat()), edit }];
}

function agentUses({ general }: Parts, kind: ComponentKind, change: Change): Use[] {
  const [key, verb] = kind === 'source' ? ['read', 'be able to read'] : ['send', 'be able to send to'];
  return Object.entries(general.agents).flatMap(([name, grant]) => {
    const entries = [grant[key] ?? []].flat().map(String);
    if (!change.touches(entries)) return [];
    const left = change.apply(entries);
    const edit = { type: 'set_agent', name, grant: { ...grant, [key]: left } } as const;
    return [{ what: `The agent “${name}”`, outcome: change.outcome(verb, left), edit }];
  });
}

function alertUses({ general: { alerts } }: Parts, change: Change): Use[] {
  if (!change.touches(alerts)) return [];
  const left = change.apply(alerts);
  const edit = { type: 'set_general', key: 'alerts', value: left.length > 0 ? left : null } as const;
  return [{ what: 'Your list of alerts', outcome: change.outcome('go to', left), edit }];
}

/** An emptied list stays, since an outbox without one may name every destination. */
function outboxUses({ sources }: Parts, change: Change): Use[] {
  return sources
    .filter((source) => source.type === 'outbox' && change.touches(listOf(source, 'to')))
    .map(({ name, type, ...source }) => {
      const to = change.apply([source.settings.to].flat().map(String));
      const draft = { type, settings: { ...source.settings, to } };
      const edit = { type: 'set_component', component: { kind: 'source', name }, draft } as const;
      return { what: `The source “${name}”`, outcome: change.outcome('be able to send to', to), edit };
    });
}

export function usesOf(parts: Parts, kind: ComponentKind, names: string[], replacement?: string): Use[] {
  const change = new Change(vanishing(parts, kind, names), replacement);
  return [
    ...parts.rule_definitions.flatMap((rule) => ruleUse(rule, kind, change)),
    ...(kind === 'destination' ? [...alertUses(parts, change), ...outboxUses(parts, change)] : []),
    ...agentUses(parts, kind, change),
  ];
}
