import { tick } from 'svelte';
import type { Task } from '../lib/live.svelte';

/** An attachment for a form: when the task fails, the focus goes to the field at fault. */
export const focusMistake = (task: Task) => (form: HTMLElement) => {
  if (!task.error) return;
  void tick().then(() => {
    const field = form.querySelector<HTMLElement>('[aria-invalid=true]');
    field?.focus();
    field?.scrollIntoView({ block: 'center' });
  });
};
