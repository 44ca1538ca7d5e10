// Searching a list, and choosing many of its entries at once.

export interface Option {
  value: string;
  /** The value, if this is left out. */
  label?: string;
  /** Shown beside the label, and searched too. */
  note?: string;
}

const plain = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** Whether each word of the search occurs in one of the texts, whatever its case and accents. */
export function matches(search: string, texts: (string | undefined)[]): boolean {
  const whole = plain(texts.join(' '));
  return plain(search)
    .split(/\s+/)
    .every((word) => whole.includes(word));
}

/** Adds or removes `values`, and keeps the order of the rest. */
export function withChosen(chosen: string[], values: string[], on: boolean): string[] {
  return on ? [...new Set([...chosen, ...values])] : chosen.filter((value) => !values.includes(value));
}
