// What a rule made of an item, in words.

import type { Preview, PreviewMessage, Verdict, VerdictResult } from '../generated/types';
import { count, sentence } from '../lib/format';
import { jobTarget, type Badge } from '../lib/words';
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

/** Where a previewed message goes, and on what terms. */
export const caption = ({ branch, only_if, gathers, ...message }: PreviewMessage): string =>
  [
    jobTarget(message),
    branch && `branch ${branch}`,
    gathers.length > 0 && `one digest of ${count(gathers.length, 'item')}`,
    only_if && `only if ${describe(only_if)}`,
  ]
    .filter(Boolean)
    .join(', ');

/** It promises sending only where no answer or person has yet to decide. */
export function tally(previews: Preview[]): string {
  const goesToNobody = ({ messages }: Preview) => messages.length > 0 && messages.every(({ not_sent }) => not_sent);
  const taken = previews.filter((preview) => isTaken(preview) && !goesToNobody(preview));
  const isOpen = taken.some(({ messages }) => messages.some(({ only_if, hold }) => only_if || (hold && hold !== 'quiet')));
  return `${taken.length} of the last ${count(previews.length, 'item')} would ${isOpen ? 'match' : 'be sent'}.`;
}
