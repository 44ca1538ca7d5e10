// Between a rule and its form, which edits some of the keys and keeps the rest.

import type { RuleDefinition } from '../generated/types';

export interface RuleForm {
  name: string;
  from: string[];
  to: string[];
  when: string;
  step: string;
  text: string;
  digest: string;
  timezone: string;
}

const BLANK: RuleDefinition = { name: '', from: [], via: [], to: [], then: [] };

export const hasBranches = (rule: RuleDefinition): boolean => rule.then.length > 0;

export const hasSeveralSteps = (rule: RuleDefinition): boolean => rule.via.length > 1;

export function toForm({ name, from, to, when, via, text, digest, timezone }: RuleDefinition = BLANK): RuleForm {
  return {
    name,
    from,
    to,
    when: when ?? '',
    step: via[0] ?? '',
    text: text ?? '',
    digest: digest ?? '',
    timezone: timezone ?? '',
  };
}

/** Whatever the form has no field for comes from `saved`. */
export function toRule(form: RuleForm, saved: RuleDefinition = BLANK): RuleDefinition {
  return {
    ...saved,
    name: form.name.trim(),
    from: [...form.from],
    to: hasBranches(saved) ? [] : [...form.to],
    when: form.when.trim() || null,
    via: hasSeveralSteps(saved) ? saved.via : [form.step].filter(Boolean),
    text: form.text || null,
    digest: form.digest.trim() || null,
    timezone: form.timezone.trim() || null,
  };
}
