// The pages and sheets on which a person decides, at the default and at the smallest size.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { mockHttp, rule, until } from '../support/index.js';
import { accessibilityFaults, discord, file, openApp, outbox } from './window-support.js';

const SIZES = { large: { width: 960, height: 680 }, small: { width: 560, height: 420 } };
const OVERFLOWING = 'return [...document.querySelectorAll("main, dialog .body")].filter((box) => box.scrollWidth > box.clientWidth).length';

for (const [theme, GTK_THEME] of Object.entries({ light: 'Adwaita', dark: 'Adwaita:dark' })) {
  test(`deciding fits the smallest ${theme} window`, async (t) => {
    const [refusing, cutting] = [await mockHttp(t, { status: 403, json: { message: 'Missing Access', code: 50001 } }), await mockHttp(t, 'cut')];
    const receipts = rule('inbox', 'accountant', { name: 'Receipts', approve: true, title: 'Receipt: {{ title }}', text: 'Please book this.\n{{ text }}' });
    const config = `${outbox('inbox')}${outbox('scripts')}${discord('team', refusing)}${discord('family', cutting)}${file('accountant')}${file('attic')}enabled = false\n${receipts}`;
    function prepare(home) {
      home.append('inbox.jsonl', ['Paper', 'Ink'].map((title) => ({ from: 'shop@example.org', title, text: 'Thank you for your order. We charged 24.90 to your card.' })));
      home.append('scripts.jsonl', ['team', 'family', 'family', 'attic', 'attic'].map((to, n) => ({ to, text: `Backup ${n + 1} finished` })));
    }
    const { home, window, user } = await openApp(t, config, { prepare, env: { GTK_THEME } });
    const width = (selector) => window.run('return document.querySelector(arguments[0]).clientWidth', selector);
    const repair = (words) => window.click(`//article[contains(., "${words}")]//button`);

    for (const [size, rect] of Object.entries(SIZES)) {
      async function view(name, text) {
        await window.shows(text);
        await window.screenshot(`deciding-${theme}-${size}-${name}`);
        assert.equal(await window.run(OVERFLOWING), 0, name);
        if (size === 'small') assert.deepEqual(await accessibilityFaults(window), [], name);
      }
      await window.send('POST', '/window/rect', rect);
      await until(() => window.run('return innerWidth === arguments[0]', rect.width), 'the new size');
      await user.go('Status');
      await view('status', '2 messages to family may not');
      await window.run('document.querySelector("figure").scrollIntoView()');
      await view('components', 'accountant');
      assert.ok((await width('tbody td')) > 180);
      await repair('to family');
      await user.press('It arrived');
      await view('doubts', 'Undo');
      await user.press('Undo');
      await window.shows('Undone');
      await user.press('Close');
      await repair('attic is disabled');
      await view('stranded', 'Backup 5');
      await user.press('Close');
      await user.go('Needs you');
      await view('approvals', /shop@example.org[^]*shop@example.org/);
      await user.press('Edit…');
      await view('edit', 'Text to send');
      await user.fill('Text to send', ' ');
      await user.press('Approve this text');
      await window.shows('Type a text to send');
      await user.fill('Text to send', 'Half an edit');
      await user.go('History');
      await view('history', 'Backup 5');
      await until(async () => (await width('[type=search]')) > 250);
      await user.go('Needs you');
      await until(() => window.run('return document.querySelector("textarea")?.value === "Half an edit"'), 'the open edit');
      await user.press('Cancel');

      home.configure(`${config}colour = "A line that is far too long to be seen whole in the smallest window, or even in a large one"\n`);
      await user.go('Status');
      await repair('are not applied');
      await view('invalid', 'Go back to the last good one');
      await user.press('Fix the text…');
      await view('editor', 'Check and save');
      home.configure(config);
      await window.shows('This problem is over');
      await user.press('Close');
    }
  });
}
