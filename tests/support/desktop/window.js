import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { freePort } from '../http.js';
import { binary, root } from '../paths.js';
import { until } from '../wait.js';

const ELEMENT = 'element-6066-11e4-a52e-4f735466cecf';

export const keys = { tab: '\uE004', enter: '\uE007', escape: '\uE00C', space: '\uE00D', control: '\uE009', down: '\uE015' };

/** The app's window, driven through WebKitWebDriver. A selector is CSS, or XPath if it starts with "/" or "(". */
export class Window {
  #address;

  /** Starts the app on `home`. Resolves once its window exists. `runWith` is a program that runs it, with arguments. */
  static async open(desktop, home, { args = [], env, runWith = [] } = {}) {
    const window = new Window();
    const port = await freePort();
    window.#address = `http://127.0.0.1:${port}`;
    const [program, ...rest] = [...runWith, 'WebKitWebDriver', `--port=${port}`];
    window.driver = desktop.spawn(program, rest, {
      env: { ...home.env, ...desktop.env, TAURI_WEBVIEW_AUTOMATION: 'true', ...env },
    });
    await until(() => window.send('GET', '/status'), 'WebKitWebDriver');
    const alwaysMatch = { 'webkitgtk:browserOptions': { binary: binary('waybill-desktop'), args } };
    const { sessionId } = await window.send('POST', '/session', { capabilities: { alwaysMatch } });
    window.#address += `/session/${sessionId}`;
    return window;
  }

  /** Any WebDriver command, with `path` relative to the session. */
  async send(method, path, body = method === 'POST' ? {} : undefined) {
    const signal = AbortSignal.timeout(120_000);
    const response = await fetch(this.#address + path, { method, body: JSON.stringify(body), signal });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${value.error}: ${value.message}\n${this.driver.stderr}`);
    return value;
  }

  /** Runs a function, or the text of a function's body, in the page. Awaits its result. */
  run(script, ...args) {
    const body = typeof script === 'function' ? `return (${script})(...arguments)` : script;
    return this.send('POST', '/execute/sync', { script: body, args });
  }

  /** Calls one of the app's commands as the page would: `{ reply }` or `{ error }`. */
  invoke(command, args = {}) {
    const script = 'return __TAURI_INTERNALS__.invoke(...arguments).then((reply) => ({ reply }), (error) => ({ error }))';
    return this.run(script, command, args);
  }

  /** The ids of the elements that match now. */
  async all(selector) {
    const using = /^[/(]/.test(selector) ? 'xpath' : 'css selector';
    return (await this.send('POST', '/elements', { using, value: selector })).map((found) => found[ELEMENT]);
  }

  /** Waits for an element, and gives its id. */
  find(selector) {
    return this.#on(selector, (element) => element);
  }

  click(selector) {
    return this.#on(selector, (element) => this.send('POST', `/element/${element}/click`));
  }

  /** Two clicks on one spot, as far apart as a slow hand makes them. */
  doubleClick(selector) {
    const click = ['pointerDown', 'pointerUp'].map((type) => ({ type, button: 0 }));
    return this.#on(selector, (element) => {
      const move = { type: 'pointerMove', origin: { [ELEMENT]: element }, x: 0, y: 0 };
      const actions = [move, ...click, { type: 'pause', duration: 200 }, ...click];
      return this.send('POST', '/actions', { actions: [{ type: 'pointer', id: 'mouse', actions }] });
    });
  }

  /** Replaces what a field holds. */
  type(selector, text) {
    return this.#on(selector, async (element) => {
      await this.send('POST', `/element/${element}/clear`);
      await this.send('POST', `/element/${element}/value`, { text: `${text}` });
    });
  }

  /** Presses keys wherever the focus is. */
  press(...values) {
    const actions = values.flatMap((value) => ['keyDown', 'keyUp'].map((type) => ({ type, value })));
    return this.send('POST', '/actions', { actions: [{ type: 'key', id: 'keyboard', actions }] });
  }

  text() {
    return this.run('return document.body.innerText');
  }

  /** Waits until the page's text has this string, or matches this pattern. */
  shows(wanted) {
    const has = (text) => (typeof wanted === 'string' ? text.includes(wanted) : wanted.test(text));
    return until(async () => has(await this.text()), async () => `${wanted} in the window:\n${await this.text()}`);
  }

  /** Saves target/screenshots/NAME.png. */
  async screenshot(name) {
    const folder = join(root, 'target', 'screenshots');
    mkdirSync(folder, { recursive: true });
    // WebKit answers at its next paint, which a still page never has.
    await this.run('window.repaint = setInterval(() => (document.body.style.opacity = document.body.style.opacity ? "" : 0.999), 50)');
    writeFileSync(join(folder, `${name}.png`), await this.send('GET', '/screenshot'), 'base64');
    await this.run('clearInterval(window.repaint); document.body.style.opacity = ""');
  }

  /** Tries again while the element is missing, covered or replaced. */
  async #on(selector, act) {
    const attempt = async () => {
      const [element] = await this.all(selector);
      // The driver itself does not scroll to what lies under a sticky bar.
      if (element) await this.run('(arguments[0].closest("select") ?? arguments[0]).scrollIntoView({ block: "nearest" })', { [ELEMENT]: element });
      return element && { result: await act(element) };
    };
    return (await until(attempt, async () => `${selector} in the window:\n${await this.text()}`)).result;
  }
}
