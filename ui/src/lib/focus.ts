// An action often removes the button that did it, and the browser then sends the keyboard back to the page's start.

/** Where the focus should go if `element` leaves, best first: each ancestor, and the rows beside a row. */
function heirsOf(element: Element): Element[] {
  const heirs = [];
  for (let each = element.parentElement; each; each = each.parentElement) {
    heirs.push(each);
    if (each.matches('li, article')) heirs.push(each.nextElementSibling, each.previousElementSibling);
    if (each.matches('dialog, main')) break;
  }
  return heirs.filter((heir) => heir !== null);
}

/**
 * Moves a lost focus to the nearest thing that is left. That is never a button, so a key that is held down decides
 * nothing more. Returns the function that ends this.
 */
export function keepFocus(): () => void {
  let [focused, heirs]: [Element | undefined, Element[]] = [undefined, []];

  function remember({ target }: Event) {
    if (target instanceof Element) [focused, heirs] = [target, heirsOf(target)];
  }

  function restore() {
    if (document.activeElement !== document.body || focused?.isConnected !== false) return;
    const top = [...document.querySelectorAll('main, dialog[open]')].at(-1);
    const heir = heirs.find((each) => top?.contains(each)) ?? top;
    if (!(heir instanceof HTMLElement)) return;
    if (!heir.hasAttribute('tabindex')) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }

  // It waits, since a sheet that closes gives the focus back by itself.
  const observer = new MutationObserver(() => focused?.isConnected === false && setTimeout(restore));
  observer.observe(document.body, { childList: true, subtree: true });
  document.addEventListener('focusin', remember);
  return () => {
    observer.disconnect();
    document.removeEventListener('focusin', remember);
  };
}
