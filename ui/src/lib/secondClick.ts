// After a decision its row leaves the list, and the next row's button slides under the pointer.

import { on } from 'svelte/events';

/** The usual longest pause of a double click, in milliseconds, and how far the pointer may slip meanwhile. */
const PAUSE = 500;
const SLIP = 6;

type Click = Pick<MouseEvent, 'detail' | 'timeStamp' | 'clientX' | 'clientY'>;

/** A click by keyboard has a `detail` of 0, and the system counts a double click's second half as 2. */
export function isSecondClick(first: Click | undefined, click: Click): boolean {
  if (!first || click.detail === 0) return false;
  const slip = Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY);
  return slip <= SLIP && (click.detail > 1 || click.timeStamp - first.timeStamp < PAUSE);
}

/** Buttons that ask something of the hub, or take an entry out of a list. */
const ACTING = 'button[aria-disabled], button[aria-label^="Remove "]';

/** Lets a double click act once, in the whole window. Returns the function that ends this. */
export function ignoreSecondClicks(): () => void {
  let acted: Click | undefined;
  function onclick(event: MouseEvent) {
    if (isSecondClick(acted, event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      acted = event.detail > 0 && event.target instanceof Element && event.target.closest(ACTING) ? event : undefined;
    }
  }
  // Its press would otherwise put the focus on the next row's button.
  const onmousedown = (event: MouseEvent) => isSecondClick(acted, event) && event.preventDefault();
  const stops = [
    on(window, 'click', onclick, { capture: true }),
    on(window, 'mousedown', onmousedown, { capture: true }),
    // A click after a correction is a second try, however soon it comes.
    on(window, 'input', () => (acted = undefined), { capture: true }),
  ];
  return () => stops.forEach((stop) => stop());
}
