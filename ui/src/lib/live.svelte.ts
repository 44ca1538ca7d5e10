// Data that follows the hub, and actions that change it.

import { untrack } from 'svelte';
import type { RequestError } from '../generated/types';
import { toError } from './api';
import { announce, EVERYTHING, onChange, type Topic } from './changes';

/** So that a slow query cannot keep a core busy, its next run waits this many times as long as it took. */
const PAUSE_FACTOR = 4;
const LONGEST_PAUSE = 2000;

/**
 * Loads again when the state that `load` reads changes, and when the hub announces a change to one of `topics`.
 * Ends with its component.
 */
export class Live<T> {
  value = $state.raw<T>();
  error = $state.raw<RequestError>();

  #load: () => Promise<T>;
  #latest = 0;
  #busy = false;
  #stale = false;

  constructor(topics: Topic[], load: () => Promise<T>) {
    this.#load = load;
    $effect(() => void this.#run());
    $effect(() => {
      // An action skips the pause, or a form that is opened again at once would show what it held before the save.
      const stop = onChange(topics, (origin) => (origin === 'person' ? void untrack(() => this.#run()) : this.reload()));
      return () => {
        stop();
        this.#stale = false;
      };
    });
  }

  reload = (): void => {
    if (this.#busy) this.#stale = true;
    else void untrack(() => this.#run());
  };

  async #run(): Promise<void> {
    const run = ++this.#latest;
    const started = performance.now();
    this.#busy = true;
    this.#stale = false;
    const outcome = await this.#load().then(
      (value) => ({ value, error: undefined }),
      (thrown: unknown) => ({ value: this.value, error: toError(thrown) }),
    );
    if (run !== this.#latest) return;
    this.value = outcome.value;
    this.error = outcome.error;

    const pause = Math.min(PAUSE_FACTOR * (performance.now() - started), LONGEST_PAUSE);
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (run !== this.#latest) return;
    this.#busy = false;
    if (this.#stale) this.reload();
  }
}

/** Something that the person asked for: it runs once at a time, and keeps its error for showing. */
export class Task {
  busy = $state(false);
  error = $state.raw<RequestError>();

  async run(work: () => Promise<unknown>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    this.error = undefined;
    try {
      await work();
    } catch (thrown) {
      this.error = toError(thrown);
    } finally {
      this.busy = false;
      // The hub's own notice can take a moment, and the person should see the result at once.
      announce(EVERYTHING, 'person');
    }
  }
}

/** Follows `read` once it has stopped changing, so that typing does not ask the hub at every key. */
export function debounced<T>(read: () => T): { readonly value: T } {
  let value = $state.raw(read());
  $effect(() => {
    const next = read();
    const timer = setTimeout(() => (value = next), 200);
    return () => clearTimeout(timer);
  });
  return {
    get value() {
      return value;
    },
  };
}
