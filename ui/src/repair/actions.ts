// What a problem's buttons say and do.

import type { Action, Problem, Request } from '../generated/types';
import { count } from '../lib/format';
import { repairOf, type Repair } from './repairs';

/** The title of that problem, whose cause is too long for one. */
export const INVALID_FILE = 'The configuration cannot be used';

const OPENING: Partial<Record<Action['type'], string>> = {
  retry: 'Fix and retry…',
  sign_in: 'Sign in…',
  grant_permission: 'Grant access…',
  allow: 'Allow senders…',
  set_aside: 'Set aside…',
};

const REVIEWS: Repair['type'][] = ['held', 'doubts', 'items', 'unsendable', 'go_ahead', 'waiting'];

/** The label of the button that opens the repair. A pause needs none. */
export function repairLabel(problem: Problem): string | undefined {
  const { action } = problem;
  const { type } = repairOf(problem);
  if (action?.type === 'resume') return undefined;
  if (REVIEWS.includes(type)) return 'Review…';
  if (type === 'other' && action?.type !== 'open_config') return 'Details…';
  return (action && OPENING[action.type]) ?? 'Fix…';
}

/** An action that takes one click. Messages are never dismissed like this, since they would be unseen. */
export function directAction(problem: Problem): { label: string; request: Request; report?: string } | undefined {
  const { action } = problem;
  if (action?.type === 'recheck') {
    // If the problem stays, nothing else shows that the click did anything.
    return { label: 'Try again', request: { type: 'recheck' }, report: 'Asked Waybill to try again.' };
  }
  if (action?.type === 'resume') return { label: 'Resume', request: { type: 'set_paused', paused: false } };
  if (action?.type !== 'dismiss' || repairOf(problem).type === 'unsendable') return undefined;
  return { label: action.id.startsWith('feed') ? 'Put aside' : 'Dismiss', request: { type: 'dismiss', ids: [action.id] } };
}

const NAMED = 5;

export function affected({ affects }: Problem): string {
  const names = affects.filter(({ kind }) => kind !== 'system').map(({ name }) => name);
  const more = names.length > NAMED ? ` and ${count(names.length - NAMED, 'other')}` : '';
  return names.length > 0 ? `Affects ${names.slice(0, NAMED).join(', ')}${more}.` : '';
}
