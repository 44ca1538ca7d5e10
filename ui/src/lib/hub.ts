// What nearly every view needs from the hub, loaded once by the shell.

import { createContext } from 'svelte';
import type { Catalog, ComponentKind, ComponentRef, Configuration, Configured, Edit, Status } from '../generated/types';
import { ask, Refusal } from './api';

export interface Hub {
  readonly status: Status;
  readonly configuration: Configuration;
  readonly catalog: Catalog;
}

export const [useHub, provideHub, hasHub] = createContext<Hub>();

export function ofKind<T>(lists: { sources: T[]; destinations: T[] }, kind: ComponentKind): T[] {
  return { source: lists.sources, destination: lists.destinations, system: [] }[kind];
}

export function configured(configuration: Pick<Configuration, 'sources' | 'destinations'>, { kind, name }: ComponentRef) {
  return ofKind(configuration, kind).find((each) => each.name === name);
}

/** A key such as `allow` or `tags`, which the file may give as one string or as a list. */
export const listOf = (component: Configured | undefined, key: string): string[] =>
  [component?.settings[key] ?? []].flat().map(String);

/** Its allowlist rejects nobody, though its `deny` may. */
export const allowsEveryone = (source: Configured): boolean =>
  source.settings.allow === undefined ? !source.closed : listOf(source, 'allow').includes('*');

/** The configuration as it is now. The hub's own words for an invalid file would read as a mistake in the form. */
export async function editableConfiguration(): Promise<Configuration> {
  const now = await ask({ type: 'configuration' });
  if (now.error) throw new Refusal('invalid', 'Nothing was saved, since the configuration file had a mistake');
  return now;
}

/**
 * The revision to save an edit of one part against. A change by hand elsewhere in the file is no obstacle,
 * but one to that part since the form was opened is a conflict, for the person to settle.
 */
export async function revisionFor<T>(opened: T, part: (now: Configuration) => T): Promise<string> {
  const now = await editableConfiguration();
  if (JSON.stringify(part(now)) !== JSON.stringify(opened)) {
    throw new Refusal('conflict', 'This was changed in the configuration file while you were editing');
  }
  return now.revision;
}

export async function editPart<T>(opened: T, part: (now: Configuration) => T, edit: Edit): Promise<Configuration> {
  return ask({ type: 'edit', revision: await revisionFor(opened, part), edits: [edit] });
}
