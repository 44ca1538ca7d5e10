/* global document -- some functions run in the page */
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { mockHttp, until } from '../support/index.js';
import { file, openApp, outbox } from './window-support.js';

const RULE = `[[rules]]\nname = "Failures"\nfrom = "relay"\nwhen = "'failed' in text"\nto = "log"\n`;

test('the history pages, searches, filters and explains an item', async (t) => {
  const lines = Array.from({ length: 2000 }, (_, n) => ({ text: n === 7 ? 'Backup failed on attic' : `Line ${n}` }));
  const prepare = (home) => home.append('relay.jsonl', lines);
  const { home, window, user } = await openApp(t, outbox('relay') + file('log') + RULE, { prepare });
  const titles = () => window.run(() => [...document.querySelectorAll('[role=option] bdi')].map((row) => row.textContent));
  const listed = (wanted) => until(async () => `${await titles()}` === `${wanted}`, titles);

  await user.go('History');
  await window.shows('Line 1999');
  await until(async () => {
    await window.run(() => document.querySelector('[role=listbox]').scrollBy(0, 1e6));
    return (await titles()).at(-1) === 'Line 0';
  }, 'the end of the list');
  assert.ok((await titles()).length < 50, 'only the rows in view are drawn');

  await user.fill('Search', 'ATTIC backup');
  await listed(['Backup failed on attic']);
  home.append('relay.jsonl', { text: 'Backup of attic is fine' });
  await listed(['Backup of attic is fine', 'Backup failed on attic']);
  await user.choose('Date', 'Today');
  await user.choose('State', 'Refused');
  await window.shows('No items match');
  await user.choose('State', 'Delivered');
  await listed(['Backup failed on attic']);

  await window.run(() => document.querySelector('[role=listbox]').focus());
  await window.press(keys.enter);
  await window.shows(/Saved from relay[^]*Allowlist[^]*“Failures” matched[^]*To log: delivered/);
  await window.press(keys.escape);
  await user.sheetsClosed();
  await until(() => window.run(() => document.activeElement.role === 'listbox'), 'the focus to come back');
});

test('item text stays text', async (t) => {
  const spy = await mockHttp(t);
  const markup = `<img src="${spy.url}/pixel" onerror="document.title='ran'"><b id="planted">bold</b>`;
  const { home, window, user } = await openApp(t, outbox('relay', 'allow = ["a@example.org"]') + file('log') + RULE);
  home.append(
    'relay.jsonl',
    { from: markup, text: 'Rejected' },
    { from: 'a@example.org', title: markup, text: `failed ${markup}`, [markup]: markup },
  );
  const literal = async () => {
    await window.shows('<b id="planted">bold</b>');
    assert.deepEqual(await window.all('img, #planted'), []);
  };

  await user.go('Allowlists');
  await literal();
  await user.go('Rules');
  await user.open('Failures');
  await literal();
  await user.press('Cancel');
  await user.go('History');
  await literal();
  await window.click('[role=option]');
  await user.open('Fields');
  await literal();
  assert.equal(await window.run(() => document.title), 'Waybill');
  assert.deepEqual(spy.requests, []);
});
