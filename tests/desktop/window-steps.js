// The steps by which a test ends a problem in the window.

import assert from 'node:assert/strict';

import { until } from '../support/index.js';
import { accessibilityFaults } from './window-support.js';

/** Adds to the app what every case does. A case has the configuration to itself, and names of its own. */
export function withSteps(t, app) {
  const { home, window, user } = app;
  const card = (words) => `//article[contains(., '${words}')]`;
  const onCard = (words, label) => window.click(`${card(words)}//button[normalize-space() = "${label}"]`);
  const isGone = (words) => until(async () => (await window.all(card(words))).length === 0, () => window.text());
  // This request makes the hub read the file before it answers.
  const saved = (config) => (home.configure(config), window.invoke('request', { request: { type: 'configuration' } }));
  return {
    ...app,
    t,
    onCard,
    isGone,
    saved,
    write: (name, ...lines) => home.append(`${name}.jsonl`, lines),
    arrives: (name, ...texts) => until(() => `${home.lines(`${name}.txt`)}` === `${texts}`, () => window.text()),
    async repair(words, label) {
      await onCard(words, label);
      await window.find('dialog');
      // A quote has a service's or a template's own words.
      const prose = await window.run('return [...document.querySelectorAll("h2, p:not(.quote)")].map((each) => each.textContent).join("\\n")');
      assert.doesNotMatch(prose, /`|waybill [a-z]|--[a-z]/);
      const quoted = await window.run('return [...document.querySelectorAll("code")].map((code) => code.textContent)');
      assert.deepEqual(quoted.filter((text) => /^\w+( = .*)?$/.test(text)), [], 'keys of the file');
    },
    /** Types into the field that holds `old`, wherever the form keeps it. */
    async set(old, text) {
      const mark = `document.querySelectorAll('dialog details').forEach((more) => (more.open = true));
        return [...document.querySelectorAll('dialog input')].find(({ value }) => value === arguments[0])?.id`;
      await window.type(`[id="${await until(() => window.run(mark, old), () => window.text())}"]`, text);
    },
    async all(label) {
      await user.press(`${label}…`);
      await user.press(label);
    },
    async isOver() {
      await window.shows('This problem is over');
      assert.deepEqual(await accessibilityFaults(window), []);
      await user.press('Done');
    },
  };
}

/** Runs each case as a subtest. It must leave no problem behind, so those after a failed one are skipped. */
export async function runCases(t, app, cases) {
  let isClean = true;
  for (const [name, run] of Object.entries(cases)) {
    await t.test(name, { skip: !isClean }, async (t) => {
      isClean = false;
      await run(withSteps(t, app));
      await app.user.go('Status');
      await app.window.shows('All automations are running');
      isClean = true;
    });
  }
}
