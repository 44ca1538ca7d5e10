// The edits that add a filled recipe to a configuration. They change nothing that is there.

import { isTable, type Values } from '../form/schema';
import type { Configuration, FileEdit, RuleDefinition } from '../generated/types';
import { freeName } from '../lib/format';
import { sendsTo, sourcesOf } from '../rules/summary';
import { member } from '../rules/variables';
import { settingsOf, type Part } from './parts';
import type { Recipe } from './recipe';

export interface Plan {
  edits: FileEdit[];
  /** The parts that are used, each with the name that it will have. */
  parts: (Part & { savedAs: string })[];
  rules: string[];
}

/** Gives each name that is asked for a spelling that is not taken, also by an earlier one. */
function namer(taken: string[]): (wanted: string) => string {
  const all = [...taken];
  return (wanted) => {
    const name = freeName(wanted, all);
    all.push(name);
    return name;
  };
}

/** A rule goes with its last source, and a destination with its last rule. */
function whatIsUsed(recipe: Recipe, parts: Part[]): { rules: RuleDefinition[]; used: Part[] } {
  const isLeftOut = (name: string) => parts.some((part) => part.kind === 'source' && part.name === name && part.choice.type === 'left out');
  const rules = recipe.rule_definitions.filter((rule) => sourcesOf(rule, recipe.sources).some(({ name }) => !isLeftOut(name)));
  const isOrphan = ({ kind, name }: Part) =>
    kind === 'destination' &&
    !recipe.general.alerts.includes(name) &&
    recipe.rule_definitions.some((rule) => sendsTo(rule, name)) &&
    !rules.some((rule) => sendsTo(rule, name));
  return { rules, used: parts.filter((part) => ['new', 'existing'].includes(part.choice.type) && !isOrphan(part)) };
}

/** A template names a step's answer by the step. */
function withStepsRenamed<T>(value: T, rename: (step: string) => string[]): T {
  const inner = (each: unknown) => withStepsRenamed(each, rename);
  if (Array.isArray(value)) return value.map(inner) as T;
  if (isTable(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each)])) as T;
  if (typeof value !== 'string') return value;
  return value.replace(/\bresults(?:\.(\w+)|\[['"](.+?)['"]\])/g, (whole, dotted?: string, quoted?: string) => {
    const [name] = rename(dotted ?? quoted ?? '');
    return name === undefined ? whole : member('results', name);
  }) as T;
}

export function planRecipe(recipe: Recipe, filled: Part[], now: Configuration): Plan {
  const { rules, used } = whatIsUsed(recipe, filled);
  const freeComponent = namer([...now.sources, ...now.destinations].map(({ name }) => name));
  const parts = used.map((part) => ({ ...part, savedAs: part.choice.type === 'existing' ? part.choice.name : freeComponent(part.name) }));
  const renamed = (kind: Part['kind'], names: unknown): string[] => {
    const found = [names].flat().flatMap((name) => parts.filter((part) => part.kind === kind && part.name === name));
    return [...new Set(found.map(({ savedAs }) => savedAs))];
  };
  const destinations = (names: unknown) => renamed('destination', names);

  /** A source that stands in lacks the recipe's tags, so it is named. */
  function sources(entry: string): string[] {
    if (!entry.startsWith('tag:')) return renamed('source', entry);
    const tagged = filled.filter(({ kind, examples }) => kind === 'source' && [examples.tags].flat().includes(entry.slice('tag:'.length)));
    return tagged.flatMap(({ name, choice, values }) => {
      if (choice.type === 'tagged') return `tag:${choice.tag}`;
      const hasTag = choice.type === 'new' && [values.tags].flat().includes(entry.slice('tag:'.length));
      return hasTag ? entry : renamed('source', name);
    });
  }

  const freeRule = namer(now.rule_definitions.map(({ name }) => name));
  const newRules = rules.map((rule) => ({
    ...withStepsRenamed(rule, destinations),
    name: freeRule(rule.name),
    from: [...new Set(rule.from.flatMap(sources))],
    via: destinations(rule.via),
    to: destinations(rule.to),
    then: rule.then.map((branch) => ({ ...withStepsRenamed(branch, destinations), to: destinations(branch.to) })),
  }));

  const freeAgent = namer(Object.keys(now.general.agents));
  const agents = Object.entries(recipe.general.agents).map(([name, grant]): FileEdit => {
    const send = grant.send ? destinations(grant.send) : null;
    const read = grant.read ? [grant.read].flat().map(String).flatMap(sources) : null;
    return { type: 'set_agent', name: freeAgent(name), grant: { ...grant, send, read } };
  });

  const edits: FileEdit[] = [
    ...parts.filter(({ choice }) => choice.type === 'new').map((part) => addition(part, withStepsRenamed(settingsOf(part), destinations))),
    ...newRules.map((rule): FileEdit => ({ type: 'save_rule', replaces: null, rule })),
    ...generalEdits(recipe, destinations(recipe.general.alerts), now),
    ...agents,
  ];
  return { edits, parts, rules: newRules.map(({ name }) => name) };
}

function addition({ kind, type, savedAs }: Plan['parts'][number], settings: Values): FileEdit {
  if (kind === 'region') return { type: 'set_general', key: 'region', value: settings.region };
  if (kind === 'heartbeat') return { type: 'set_general', key: 'heartbeat', value: settings };
  return { type: 'set_component', component: { kind, name: savedAs }, draft: { type, settings } };
}

function generalEdits({ general: { retention } }: Recipe, alerts: string[], { general }: Configuration): FileEdit[] {
  const edits: FileEdit[] = [];
  const added = alerts.filter((name) => !general.alerts.includes(name));
  if (added.length > 0) edits.push({ type: 'set_general', key: 'alerts', value: [...general.alerts, ...added] });
  if (retention && !general.retention) edits.push({ type: 'set_general', key: 'retention', value: retention });
  return edits;
}
