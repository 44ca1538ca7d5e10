import { tick } from 'svelte';
import { Refusal } from '../lib/api';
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

/** Refuses a form with an input whose text would not be saved, and leads there. */
export function checkInputs(form: HTMLElement): void {
  const unfit = form.querySelector<HTMLInputElement | HTMLTextAreaElement>('input:invalid, textarea:invalid');
  if (!unfit) return;
  unfit.focus();
  throw new Refusal('invalid', unfit.validationMessage);
}
