// Which of the window's controls end a problem.

import type * as T from '../generated/types';
import type { Page, Sheet } from '../lib/nav.svelte';

export type Repair =
  /** Messages wait for a person, because their rule or agent says so. */
  | { type: 'held'; rule: string; hold: 'approval' | 'limit' }
  | { type: 'access'; component: T.ComponentRef }
  | { type: 'doubts'; destination: string }
  /** A retry cannot help these messages. */
  | { type: 'unsendable'; destination: string }
  | { type: 'items'; source: string | undefined; state: T.ItemState }
  /** A source or destination is off or was removed, and still has work. */
  | { type: 'stranded'; component: T.ComponentRef }
  | { type: 'allow'; source: string }
  | { type: 'set_aside'; store: T.StoreName }
  | { type: 'other' };

const REVIEWED: Record<string, T.ItemState> = { rule: 'held', unaccounted: 'unaccounted', moved: 'baseline' };

export function repairOf({ id, action, affects }: T.Problem): Repair {
  const [kind, detail = ''] = id.split(':');
  const component = affects.find((each) => each.kind !== 'system');
  if (kind === 'approval' || kind === 'limit') return { type: 'held', hold: kind, rule: id.slice(kind.length + 1) };
  switch (action?.type) {
    case 'retry':
      return { type: 'access', component: { kind: 'destination', name: action.destination } };
    case 'grant_permission':
      return { type: 'access', component: { kind: 'source', name: action.source } };
    case 'edit':
    case 'sign_in':
      return { type: 'access', component: action.component };
    case 'review_doubts':
      return { type: 'doubts', destination: action.destination };
    case 'review_items':
      return kind === 'review' || action.source === null
        ? { type: 'items', source: action.source ?? undefined, state: REVIEWED[detail] ?? 'dropped' }
        : { type: 'stranded', component: { kind: 'source', name: action.source } };
    case 'allow':
      return { type: 'allow', source: action.source };
    case 'set_aside':
      return { type: 'set_aside', store: action.store };
    case 'open_config':
      return kind === 'fault' && component ? { type: 'stranded', component } : { type: 'other' };
    case 'dismiss':
    case 'recheck':
      if (kind === 'refused' && component?.kind === 'destination') return { type: 'unsendable', destination: component.name };
      return kind === 'fault' && component ? { type: 'access', component } : { type: 'other' };
    default:
      return { type: 'other' };
  }
}

export interface Place {
  label: string;
  to: Page | Sheet;
}

const MOST_PLACES = 5;

/** Where the settings are that a problem's remedy may ask a person to change. */
export function placesFor(problem: T.Problem, configuration: Pick<T.Configuration, 'sources' | 'destinations' | 'rules'>): Place[] {
  const { id, cause, detail, affects } = problem;
  const repair = repairOf(problem);
  const settings = (kind: T.ComponentKind, name: string): Place[] =>
    (kind === 'source' ? configuration.sources : configuration.destinations).some((each) => each.name === name)
      ? [{ label: `Change the settings of ${name}`, to: { type: 'component', kind, name } }]
      : [];
  const rules = (isMeant: (name: string) => boolean): Place[] =>
    configuration.rules
      .filter(({ name }) => isMeant(name))
      .map(({ name }) => ({ label: `Change the rule “${name}”`, to: { type: 'rule', name } }));

  if (repair.type === 'held') {
    if (cause.startsWith('The agent')) return [{ label: 'Change what agents may do', to: 'general' }];
    return rules((name) => name === repair.rule);
  }
  if (/^(loop|review:rule):/.test(id)) {
    const named = rules((name) => `${cause} ${detail}`.includes(`"${name}"`));
    return named.length > 0 ? named : [{ label: 'Show the rules', to: 'rules' }];
  }
  if (/^silent:(alerts:|heartbeat|disabled|only)/.test(id)) {
    const failing = settings('destination', id.replace('silent:alerts:', ''));
    return [...failing, { label: 'Change alerts and the heartbeat', to: 'general' }];
  }
  if (id.startsWith('store:') || !(repair.type === 'other' || id.startsWith('review:not_allowed:'))) return [];
  return affects.flatMap(({ kind, name }) => (kind === 'system' ? [] : settings(kind, name))).slice(0, MOST_PLACES);
}
