// What a rule made of an item, in words.

import type { Preview, Verdict, VerdictResult } from '../generated/types';
import { count, sentence } from '../lib/format';
import type { Badge } from '../lib/words';
import { describe } from './conditions';

/** `phrase` follows the rule's name. */
export const VERDICTS: Record<VerdictResult, Badge & { phrase: string }> = {
  matched: { tone: 'good', label: 'Matched', phrase: 'matched' },
  not_matched: { tone: 'off', label: 'Did not match', phrase: 'did not match' },
  failed: { tone: 'bad', label: 'Failed', phrase: 'failed' },
  no_branch: { tone: 'off', label: 'No branch holds', phrase: 'matched, but no branch holds' },
  duplicate: { tone: 'off', label: 'Duplicate', phrase: 'skipped it as a duplicate' },
  stopped: { tone: 'off', label: 'Stopped', phrase: 'was not tried' },
};

export function explain({ result, detail, failed_part }: Verdict): string[] {
  if (!detail) return [];
  if (result === 'failed') return [detail];
  if (result !== 'matched' && result !== 'not_matched') return [sentence(detail)];
  const part = failed_part && failed_part !== detail ? [`The part that does not hold: ${describe(failed_part)}`] : [];
  return [describe(detail), ...part];
}

export const isTaken = (preview: Preview): boolean => preview.allowed && preview.result === 'matched';

/** A digest's preview stands for all the items that it gathers. */
export const itemsIn = (preview: Preview): number =>
  Math.max(1, new Set(preview.messages.flatMap((message) => message.gathers)).size);

/** It promises sending only where no answer or person has yet to decide. */
export function tally(previews: Preview[]): string {
  const total = (some: Preview[]) => some.reduce((sum, preview) => sum + itemsIn(preview), 0);
  const taken = previews.filter(isTaken);
  const isOpen = taken.some(({ messages }) => messages.some(({ only_if, hold }) => only_if || (hold && hold !== 'quiet')));
  return `${total(taken)} of the last ${count(total(previews), 'item')} would ${isOpen ? 'match' : 'be sent'}.`;
}
