// The history as far as it has been scrolled. Only the stretch in view is ever fetched, first or again.

import type { ItemView } from '../generated/types';
import { itemBadge, itemTitle, type Badge } from '../lib/words';

const STEP = 50;

/** Twice the step, so that a fetch covers the window wherever in the step it starts. */
export const PAGE = 2 * STEP;

/** What a row shows, without the item's text. */
export interface Row {
  id: string;
  title: string;
  origin: string;
  received: string;
  badge: Badge;
}

export interface Rows {
  list: Row[];
  complete: boolean;
}

export const toRow = (item: ItemView): Row => ({
  id: item.id,
  title: itemTitle(item),
  origin: [item.source, item.sender].filter(Boolean).join(' · '),
  received: item.received,
  badge: itemBadge(item),
});

/** Where to fetch from. It is 0 only at the very top, so that new items never move what is being read. */
export const anchorOf = (firstVisible: number): number =>
  firstVisible === 0 ? 0 : Math.max(1, firstVisible - (firstVisible % STEP));

/** Puts a fresh page in at `anchor`, and keeps the rows after it where they still join on. */
export function splice(old: Rows, anchor: number, page: Row[]): Rows {
  const list = old.list.slice(0, anchor).concat(page);
  if (page.length < PAGE) return { list, complete: true };
  const joint = old.list.findIndex((row) => row.id === page.at(-1)?.id);
  return joint < 0 ? { list, complete: false } : { ...old, list: list.concat(old.list.slice(joint + 1)) };
}
