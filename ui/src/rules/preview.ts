import type { Configured, Preview, RuleDefinition } from '../generated/types';
import { ask, Refusal } from '../lib/api';
import { isUnfinished } from './conditions';
import { sourcesOf } from './summary';

const RECENT_ITEMS = 20;

/**
 * What a rule that is being edited would do with recent items. The saved name gives it its place among the rules,
 * which decides whether an earlier `stop` applies.
 */
export async function previewOf(rule: RuleDefinition, savedName: string | undefined, sources: Configured[]): Promise<Preview[] | undefined> {
  if (rule.from.length === 0) return undefined;
  if ([rule, ...rule.then].some(({ when }) => isUnfinished(when ?? ''))) {
    throw new Refusal('invalid', 'A condition has no value yet');
  }
  // The hub's limit counts for each source.
  const limit = Math.ceil(RECENT_ITEMS / Math.max(1, sourcesOf(rule, sources).length));
  return ask({ type: 'preview_rule', draft: { ...rule, name: savedName ?? (rule.name || 'draft') }, limit });
}
