import axe from 'axe-core';

import { createDesktop } from '../support/desktop.js';
import { until } from '../support/index.js';

const SHEET = '(//dialog[@open])[last()]';

/** Opens the app's window on a new home. `prepare(home)` runs before the app starts. */
export async function openApp(t, config, { prepare, env, runWith, ...services } = {}) {
  const desktop = await createDesktop(t, services);
  const home = desktop.createHome(config);
  await prepare?.(home);
  const window = await desktop.openWindow(home, { env, runWith });
  await window.find('nav');
  return { desktop, home, window, user: userOf(window) };
}

/** Acts by the words on screen, within the top sheet if one is open. */
function userOf(window) {
  const here = (path) => `${SHEET}${path} | //main[not(//dialog[@open])]${path}`;
  const field = (label) => here(`//*[@aria-label="${label}" or @id = //label[. = "${label}"]/@for][not(self::fieldset)]`);
  return {
    field,
    go: (page) => window.click(`//nav//button[contains(., "${page}")]`),
    press: (label) => window.click(here(`//button[not(@aria-disabled="true")][normalize-space() = "${label}" or @aria-label = "${label}"]`)),
    open: (text) => window.click(here(`//*[self::button or self::summary][contains(., "${text}")]`)),
    tick: (label) => window.click(here(`//label[contains(., "${label}")]/input`)),
    fill: (label, text) => window.type(field(label), text),
    choose: (label, option) => window.click(`(${field(label)})//option[normalize-space() = "${option}"]`),
    async sheetsClosed() {
      await until(async () => (await window.all('dialog')).length === 0, () => window.text());
      // The page has asked for what was saved, and is answered before this is.
      await window.invoke('request', { request: { type: 'configuration' } });
    },
  };
}

/** What axe finds seriously wrong with the present view. */
export async function accessibilityFaults(window) {
  if (!(await window.run('return "axe" in window'))) await window.run(axe.source);
  const violations = await window.run('return axe.run({ resultTypes: ["violations"] }).then((found) => found.violations)');
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

export const outbox = (name, keys = '') => `[sources.${name}]\ntype = "outbox"\npath = "${name}.jsonl"\n${keys}\n`;

export const file = (name) => `[destinations.${name}]\ntype = "file"\npath = "${name}.txt"\n`;

export const discord = (name, server) =>
  `[destinations.${name}]\ntype = "discord"\nchannel = "123456789012345678"\ntoken = "old-token"\napi_url = "${server.url}"\n`;

/** A mock's reply: an RSS feed of these titles, newest first. */
export function feed(titles) {
  const entry = (title, age) =>
    `<item><title>${title}</title><link>https://blog.example.org/${encodeURIComponent(title)}</link>` +
    `<pubDate>${new Date(Date.now() - age * 3600_000).toUTCString()}</pubDate></item>`;
  const body = `<rss version="2.0"><channel><title>Blog</title>${titles.map(entry).join('')}</channel></rss>`;
  return { headers: { 'content-type': 'application/rss+xml' }, body };
}
