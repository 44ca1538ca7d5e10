// Which of the window's controls end a problem.

import type * as T from '../generated/types';
import type { Page, Sheet } from '../lib/nav.svelte';

export type Repair =
  /** Messages wait for a person, because their rule or agent says so. */
  | { type: 'held'; rule: string; hold: 'approval' | 'limit' }
  | { type: 'access'; component: T.ComponentRef }
  /** Nothing is broken, and a retry lets the messages go. */
  | { type: 'go_ahead'; destination: string }
  /** Work waits although none of it has failed, so a retry does nothing. */
  | { type: 'waiting'; component: T.ComponentRef }
  | { type: 'doubts'; destination: string }
  /** A retry cannot help these messages. */
  | { type: 'unsendable'; destination: string }
  | { type: 'items'; source: string | undefined; state: T.ItemState }
  /** A source or destination is off or was removed, and still has work. */
  | { type: 'stranded'; component: T.ComponentRef }
  | { type: 'allow'; source: string }
  | { type: 'set_aside'; store: T.StoreName }
  | { type: 'invalid_file' }
  | { type: 'other' };

const REVIEWED: Record<string, T.ItemState> = { rule: 'held', unaccounted: 'unaccounted', moved: 'baseline' };

// These have no kind in their ids, which are made of their causes.
const STALLED = /^fault:.* (has held items|have waited) for more than an hour$/;
const SILENT_DESTINATION = /^fault:Nothing was delivered to /;
const OFFLINE = 'fault:This computer is offline';
const PANIC = 'fault:Waybill had an internal error';

/** The first source or destination that it affects. */
export const componentOf = ({ affects }: T.Problem) => affects.find(({ kind }) => kind !== 'system');

export function repairOf(problem: T.Problem): Repair {
  const { id, action } = problem;
  const [kind, detail = ''] = id.split(':');
  const component = componentOf(problem);
  if (kind === 'invalid') return { type: 'invalid_file' };
  if (id === PANIC && action?.type === 'recheck') return { type: 'other' };
  if (component && (kind === 'turn' || (kind === 'wait' && !action) || STALLED.test(id))) return { type: 'waiting', component };
  if (kind === 'approval' || kind === 'limit') return { type: 'held', hold: kind, rule: id.slice(kind.length + 1) };
  switch (action?.type) {
    case 'retry':
      if (kind === 'wait' || kind === 'restored') return { type: 'go_ahead', destination: action.destination };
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

/** How a problem ends that no control of the window can end, where its remedy does not say so. */
export function endsByItself({ id, action }: T.Problem): string | undefined {
  if (id === OFFLINE) return 'This ends by itself when the network is back.';
  if (id === 'silent:notifications') return 'This ends by itself when a notification can be shown, or no problem needs one.';
  if (id.startsWith('store:') && action?.type === 'recheck') return 'This ends by itself once the file can be used.';
  return undefined;
}

interface Place {
  label: string;
  to: Page | Sheet;
}

const MOST_PLACES = 5;

/** Where the settings are that a problem's remedy may ask a person to change. */
export function placesFor(
  problem: T.Problem,
  configuration: Pick<T.Configuration, 'sources' | 'destinations' | 'rules'> & { general: Pick<T.General, 'alerts'> },
  problems: T.Problem[],
): Place[] {
  const { id, cause, consequence, detail, affects } = problem;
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
    const names = id === 'silent:disabled' ? configuration.general.alerts : [id.replace('silent:alerts:', '')];
    return [...names.flatMap((name) => settings('destination', name)), { label: 'Change alerts and the heartbeat', to: 'general' }];
  }
  if (id.startsWith('turn:')) {
    const isAwaited = ({ kind, name }: T.ComponentRef) => kind === 'destination' && consequence.endsWith(` wait for ${name}`);
    const causes = problems.filter((other) => other.affects.some(isAwaited));
    return causes.map((other) => ({ label: `Go to “${other.consequence}”`, to: { type: 'repair', problem: other } }));
  }
  if (SILENT_DESTINATION.test(id)) return [{ label: 'Show the rules', to: 'rules' }];
  if (id === OFFLINE || id === PANIC || id.startsWith('store:')) return [];
  if (!(repair.type === 'other' || id.startsWith('review:not_allowed:'))) return [];
  return affects.flatMap(({ kind, name }) => (kind === 'system' ? [] : settings(kind, name))).slice(0, MOST_PLACES);
}
