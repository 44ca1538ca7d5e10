// Passes the hub's notices of change on to the views that they concern.

import type { Changed } from '../generated/types';

export type Topic = keyof Changed;

export const EVERYTHING: Changed = { status: true, items: true, jobs: true, configuration: true };

const listeners = new Set<(changed: Changed) => void>();

export function announce(changed: Changed): void {
  for (const listener of [...listeners]) listener(changed);
}

/** Calls `listener` once for each notice that has any of `topics`. Returns the function that ends this. */
export function onChange(topics: Topic[], listener: () => void): () => void {
  const filtered = (changed: Changed) => {
    if (topics.some((topic) => changed[topic])) listener();
  };
  listeners.add(filtered);
  return () => listeners.delete(filtered);
}
