// What the tests of the window's forms share.

import assert from 'node:assert/strict';

import { keys } from '../support/desktop.js';
import { createHome, until } from '../support/index.js';
import { accessibilityFaults, openApp } from './window-support.js';

const THEMES = { light: 'Adwaita', dark: 'Adwaita:dark' };
/** Set WAYBILL_PICTURES to `light` or `dark` for a picture of each view at both sizes. */
const PICTURES = process.env.WAYBILL_PICTURES;
const OVERFLOWING = 'return [...document.querySelectorAll("main, dialog .body")].filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.innerText)';

/** Like `openApp`, with `view`, `errorAt`, `tabTo`, `activate`, `retype` and `pick`. */
export async function openForms(t, config, options) {
  const app = await openApp(t, config, { env: { GTK_THEME: THEMES[PICTURES ?? 'light'] }, ...options });
  const { window, desktop, user } = app;

  async function resize(width, height) {
    await window.send('POST', '/window/rect', { width, height });
    await until(() => window.run((wanted) => globalThis.innerWidth === wanted, width), 'the new size');
  }

  /** Waits for the text, and checks the view with axe. */
  async function view(name, text) {
    await window.shows(text);
    assert.deepEqual(await accessibilityFaults(window), [], name);
    if (!PICTURES) return;
    const [width, height] = await window.run('return [innerWidth, innerHeight]');
    await window.screenshot(`forms-${PICTURES}-${name}`);
    await resize(560, 420);
    await window.screenshot(`forms-${PICTURES}-${name}-small`);
    assert.deepEqual(await window.run(OVERFLOWING), [], name);
    await resize(width, height);
  }

  /** Waits until the focus is in this field and it has an error, and gives that. */
  function errorAt(label) {
    const read = (wanted) => {
      const { document } = globalThis;
      const field = document.activeElement;
      return field.labels?.[0]?.textContent === wanted && field.ariaInvalid === 'true' && document.getElementById(`${field.id}-error`).textContent;
    };
    return until(() => window.run(read, label), () => window.text());
  }

  /** Presses Tab until the focus is on something with these words or this label. */
  async function tabTo(words) {
    const focused = 'const it = document.activeElement; return it.labels ? it.ariaLabel ?? (it.labels[0] ?? it).innerText : ""';
    for (let presses = 0; presses < 60; presses++) {
      if ((await window.run(focused)).trim().startsWith(words)) return;
      await window.press(keys.tab);
    }
    assert.fail(`Tab does not reach "${words}"`);
  }

  /** Presses a button by keyboard, once it is there. */
  async function activate(words) {
    await window.shows(words);
    await tabTo(words);
    await window.press(keys.enter);
  }

  /** Replaces what a field holds, by keyboard. */
  async function retype(label, text) {
    await tabTo(label);
    const chord = [['keyDown', keys.control], ['keyDown', 'a'], ['keyUp', 'a'], ['keyUp', keys.control]];
    const actions = chord.map(([type, value]) => ({ type, value }));
    await window.send('POST', '/actions', { actions: [{ type: 'key', id: 'keyboard', actions }] });
    await window.press(...text);
  }

  /** Picks a file in the system's chooser, which WebDriver cannot reach. */
  async function pick(label, path) {
    await user.press(`Choose ${label}`);
    const find = () => desktop.run('xdotool', 'search', '--onlyvisible', '--name', `^${label}$`);
    const chooser = (await until(find, 'the chooser')).trim();
    const isClosed = () => find().then(() => false, () => true);
    // GTK loses keys while the chooser loads, and ignores Return until it has looked the path up.
    async function enterPath() {
      if (await isClosed()) return true;
      await desktop.run('xdotool', 'windowfocus', '--sync', chooser, 'key', 'ctrl+a', 'type', '--delay', '30', path);
      const pressReturn = () => desktop.run('xdotool', 'windowfocus', '--sync', chooser, 'key', 'Return');
      const confirm = async () => (await isClosed()) || pressReturn().then(isClosed);
      return until(confirm, 'the chooser to close', { timeout: 4000, every: 700 });
    }
    await until(enterPath, 'the chooser to take the path');
    await desktop.run('xdotool', 'search', '--onlyvisible', '--name', '^Waybill$', 'windowfocus');
  }

  return { ...app, view, errorAt, tabTo, activate, retype, pick };
}

/** The keys that the file's last table takes, as `waybill check` lists them for an unknown one. */
export async function keysOfTable(t, config) {
  const { stdout, stderr } = await createHome(t, `${config}\nzzzzzzzz = 1\n`).run('check');
  const [, listed] = /the choices are ([a-z_, ]+)/.exec(stdout + stderr) ?? assert.fail(stdout + stderr);
  return listed.trim().split(', ').sort();
}
