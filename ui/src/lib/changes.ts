// Passes the hub's notices of change on to the views that they concern.

import type { Changed } from '../generated/types';

export type Topic = keyof Changed;

export const EVERYTHING: Changed = { status: true, items: true, jobs: true, configuration: true };

/** Who says that something changed: the hub, or an action that the person has just taken. */
export type Origin = 'hub' | 'person';

const listeners = new Set<(changed: Changed, origin: Origin) => void>();

export function announce(changed: Changed, origin: Origin = 'hub'): void {
  for (const listener of [...listeners]) listener(changed, origin);
}

/** Calls `listener` once for each notice that has any of `topics`. Returns the function that ends this. */
export function onChange(topics: Topic[], listener: (origin: Origin) => void): () => void {
  const filtered = (changed: Changed, origin: Origin) => {
    if (topics.some((topic) => changed[topic])) listener(origin);
  };
  listeners.add(filtered);
  return () => listeners.delete(filtered);
}
