// Checking and saving what a source's or destination's form holds.

import type { ComponentDraft, ComponentRef, Configuration, Configured } from '../generated/types';
import { ask, Refusal, toError } from '../lib/api';
import { configured, revisionFor } from '../lib/hub';
import { firstMissing, withValue, type Field, type Values } from './schema';
import { firstBlankSecret } from './secrets';

/** Stands for the name field in an error. No setting has this key, while `name` is one of a folder's. */
export const NAME = '#name';

export function checkName(name: string, savedAs: string | undefined, others: { name: string }[]): void {
  if (name === savedAs) return;
  if (name === '') throw new Refusal('invalid', 'Give it a name', NAME);
  if (others.some((other) => other.name === name)) throw new Refusal('invalid', 'That name is taken', NAME);
}

/** Refuses entries that would match nobody, which the file allows with a warning. */
export async function checkSenders(type: string, entries: string[], key: string | null = null): Promise<void> {
  if (entries.length === 0) return;
  const [flaw] = await ask({ type: 'sender_flaws', source_type: type, entries });
  if (flaw) throw new Refusal('invalid', flaw.replace('`region`', 'your country under General').replaceAll('`deny`', 'Denied senders'), key);
}

export function checkFilled(fields: Field[], values: Values): void {
  const missing = firstMissing(fields, values);
  if (missing) throw new Refusal('invalid', `Fill in “${missing.label}”`, missing.key);
  const blank = firstBlankSecret(fields, values);
  if (blank !== undefined) throw new Refusal('invalid', 'Type the secret', blank);
}

export async function checkValues(fields: Field[], { type, settings }: ComponentDraft, saved: Values = {}): Promise<void> {
  checkFilled(fields, settings);
  for (const { key } of fields.filter(({ key }) => key === 'allow' || key === 'deny')) {
    const entries = (values: Values) => [values[key] ?? []].flat().map(String);
    await checkSenders(type, entries(settings).filter((entry) => !entries(saved).includes(entry)), key);
  }
}

interface ComponentEdit {
  component: ComponentRef;
  /** As it was when the form was opened. */
  opened: Configured | undefined;
  draft: ComponentDraft;
  newName: string;
}

/** A saved allowlist is edited beside the form, so it is neither compared nor overwritten. */
const withoutAllowlist = (component: Configured | undefined) =>
  component && { ...component, settings: withValue(component.settings, 'allow', undefined) };

/**
 * Saves the settings, and then the name. Gives the sentences that the person should read afterwards. If only the
 * name fails, `onhalfway` gets the component as it is saved now.
 */
export async function saveComponent(
  { component, opened, draft, newName }: ComponentEdit,
  onhalfway: (saved: Configured | undefined) => void,
): Promise<string[]> {
  let { settings } = draft;
  const revision = await revisionFor(withoutAllowlist(opened), (now: Configuration) => {
    const saved = configured(now, component);
    if (saved) settings = withValue(settings, 'allow', saved.settings.allow);
    return withoutAllowlist(saved);
  });
  const edit = { type: 'set_component', component, draft: { ...draft, settings } } as const;
  const remarks = await ask({ type: 'edit_file', revision, edits: [edit] });
  if (newName === component.name || component.kind === 'system') return remarks;
  try {
    const { warnings } = await ask({ type: 'rename', kind: component.kind, old: component.name, new: newName });
    return [...remarks, ...warnings];
  } catch (thrown) {
    onhalfway(configured(await ask({ type: 'configuration' }), component));
    throw new Refusal('invalid', `Its settings are saved, but ${toError(thrown).message}`, NAME);
  }
}
