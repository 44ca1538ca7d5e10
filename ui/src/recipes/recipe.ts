// A recipe's configuration, in the shape in which the hub shows the person's own.

import { parse } from 'smol-toml';
import type { Values } from '../form/schema';
import type { Configuration, Configured, RuleDefinition } from '../generated/types';

export type Recipe = Pick<Configuration, 'sources' | 'destinations' | 'rule_definitions' | 'general'>;

/** The tests run `waybill check` on each recipe, so its shape is known. */
interface Written extends Partial<Omit<Recipe['general'], 'alerts'>> {
  alerts?: unknown;
  sources?: Record<string, Values>;
  destinations?: Record<string, Values>;
  rules?: (Values & { name: string; then?: Values[] })[];
}

/** The file may give one name without brackets. */
const names = (written: unknown): string[] => [written ?? []].flat().map(String);

const components = (tables: Record<string, Values> = {}): Configured[] =>
  Object.entries(tables).map(([name, { type, ...settings }]) => ({ name, type: String(type), settings, closed: false, answers: false }));

export function readRecipe(toml: string): Recipe {
  const { sources, destinations, rules = [], alerts, ...general } = parse(toml) as Written;
  const rule_definitions = rules.map((rule): RuleDefinition => {
    const then = (rule.then ?? []).map((branch) => ({ ...branch, to: names(branch.to) }));
    return { ...rule, from: names(rule.from), via: names(rule.via), to: names(rule.to), then };
  });
  return {
    sources: components(sources),
    destinations: components(destinations),
    rule_definitions,
    general: { region: null, retention: null, heartbeat: null, agents: {}, ...general, alerts: names(alerts) },
  };
}
