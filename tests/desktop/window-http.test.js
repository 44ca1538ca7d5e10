import assert from 'node:assert/strict';
import { test } from 'node:test';

import { mockHttp } from '../support/index.js';
import { accessibilityFaults, file, openApp } from './window-support.js';

test('a preset asks for its secret, and is edited again with the secret unseen', async (t) => {
  const api = await mockHttp(t, { json: { id: 1 } });
  const { home, window, user } = await openApp(t, file('log'), { keyring: true });
  await user.go('Destinations');
  await user.press('Add destination');
  await user.open('HTTP request');
  await user.fill('Name', 'push');
  await user.choose('Provider', 'Gotify');
  await user.fill('Address', `${api.url}/message`);
  await window.click('dialog button.primary');
  await window.shows('Type the secret.');
  await user.fill('Headers: value', 'first-sesame');
  await user.fill('JSON', '{"message": ');
  await window.shows('not valid JSON');
  await user.fill('JSON', '{"message": "{{ message.text }}", "keys": [{"secret": ""}], "state": {"new": "x"}}');
  await user.fill('JSON: keys.0', 'second-sesame');
  assert.deepEqual(await accessibilityFaults(window), []);
  await window.screenshot('http-form');
  await window.click('dialog button.primary');
  await user.sheetsClosed();
  assert.doesNotMatch(home.read('waybill.toml'), /sesame/);

  await user.open('push');
  await user.fill('Address', `${api.url}/{{ message.text }}`);
  await user.press('Save');
  await user.sheetsClosed();
  await home.ok('send', '--to', 'push', 'hello');
  const [{ path, headers, json }] = api.requests;
  assert.deepEqual([path, headers['x-gotify-key']], ['/hello', 'first-sesame']);
  assert.deepEqual(json, { message: 'hello', keys: ['second-sesame'], state: { new: 'x' } });
});
