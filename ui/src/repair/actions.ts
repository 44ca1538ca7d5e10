// What a problem's one button says and does.

import type { Action, ComponentRef, Problem, Request } from '../generated/types';
import { count } from '../lib/format';

const LABELS: Record<Action['type'], string> = {
  retry: 'Fix and retry…',
  review_doubts: 'Review…',
  review_items: 'Review…',
  sign_in: 'Sign in…',
  edit: 'Fix…',
  grant_permission: 'Grant access…',
  allow: 'Allow senders…',
  set_aside: 'Set aside…',
  open_config: 'Fix…',
  dismiss: 'Dismiss',
  recheck: 'Try again',
  resume: 'Resume',
};

export const actionLabel = (action: Action): string => LABELS[action.type];

/** The request of an action that takes one click. The others open the repair sheet. */
export function directRequest(action: Action | null): Request | undefined {
  if (action?.type === 'dismiss') return { type: 'dismiss', ids: [action.id] };
  if (action?.type === 'recheck') return { type: 'recheck' };
  if (action?.type === 'resume') return { type: 'set_paused', paused: false };
  return undefined;
}

/** The source or destination whose access the repair restores. */
export function repaired(action: Action | null): ComponentRef | undefined {
  if (action?.type === 'retry') return { kind: 'destination', name: action.destination };
  if (action?.type === 'grant_permission') return { kind: 'source', name: action.source };
  if (action?.type === 'edit' || action?.type === 'sign_in') return action.component;
  return undefined;
}

/** The rule whose messages this problem holds for approval or over a limit. Such a problem has no action. */
export const holdingRule = ({ id }: Pick<Problem, 'id'>): string | undefined => /^(?:approval|limit):(.+)/s.exec(id)?.[1];

const NAMED = 5;

export function affected({ affects }: Problem): string {
  const names = affects.filter(({ kind }) => kind !== 'system').map(({ name }) => name);
  const more = names.length > NAMED ? ` and ${count(names.length - NAMED, 'other')}` : '';
  return names.length > 0 ? `Affects ${names.slice(0, NAMED).join(', ')}${more}.` : '';
}
