import { fileURLToPath } from 'node:url';

import { until } from '../wait.js';

/** What a tray host shows of the app. `icon` is a hash of its pixels. */
export class Tray {
  #desktop;

  static async start(desktop) {
    const tray = new Tray();
    tray.#desktop = desktop;
    // Debian's own Python, since only that one finds python3-gi.
    tray.host = desktop.spawn('/usr/bin/python3', [fileURLToPath(new URL('tray_host.py', import.meta.url))]);
    await until(() => tray.host.stdout.startsWith('ready'), () => `the tray host\n${tray.host.stderr}`);
    return tray;
  }

  get #state() {
    const last = this.host.stdout.split('\n').at(-2);
    return last.startsWith('{') ? JSON.parse(last) : { items: [] };
  }

  get icon() {
    return this.#state.icon;
  }

  get tooltip() {
    return this.#state.tooltip;
  }

  /** The menu's lines as a person reads them, submenus included. */
  get labels() {
    return this.#state.items.map(shown);
  }

  /** The whole menu on one line, for a sentence that may be wrapped. */
  get text() {
    return this.labels.map((label) => label.trim()).join(' ');
  }

  /** Waits until the menu's text matches. */
  shows(pattern) {
    return until(() => pattern.test(this.text), () => `${pattern} in the menu:\n${this.labels.join('\n')}`);
  }

  /** Waits for a line that matches, and clicks it. */
  click(pattern) {
    return until(
      () => {
        const { path, items } = this.#state;
        const { id } = items.find((item) => item.enabled && pattern.test(shown(item)));
        // A redraw renumbers the items. The app then refuses the click, and it is made again.
        return this.#call(path, 'com.canonical.dbusmenu.Event', `${id}`, 'clicked', '<0>', '0');
      },
      () => `a menu item like ${pattern} in:\n${this.labels.join('\n')}`,
    );
  }

  /** A left click on the icon. */
  activate() {
    return this.#call('/StatusNotifierItem', 'org.kde.StatusNotifierItem.Activate', '0', '0');
  }

  async #call(path, method, ...args) {
    await this.#desktop.call(this.#state.owner, path, method, ...args);
    return true;
  }
}

/** A single underscore marks a shortcut key and is not drawn. */
function shown(item) {
  return item.label.replace(/_(.)/g, '$1');
}
