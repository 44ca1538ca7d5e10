// Which refused requests need a person.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { alerts, mockService } from '../away/support.js';
import { destination, mockHttp, rule, until } from '../support/index.js';
import { post, webhookHome } from '../support/webhook.js';

test('a wrong token is told once, and what a scanner sends is only shown', async (t) => {
  const [{ home, url, config }, phone] = [await webhookHome(t), await mockService(t, 'phone', 'discord')];
  home.configure(alerts('phone') + config() + phone.toml);
  await home.start();
  const problemAt = (count) =>
    until(async () => (await home.json('status')).problems.find(({ consequence }) => consequence.startsWith(`${count} request`)));
  await Promise.all([post(url, 'no', {}), post(`${url}admin`, 'no')]);
  assert.equal((await problemAt(2)).needs_human, false);

  await post(url, 'no', { authorization: 'Bearer an-old-token' });
  await until(() => phone.texts().length > 0, 'the alert');
  await Promise.all([post(url, 'no', { authorization: 'Bearer an-old-token' }), post(url, 'no', {})]);
  const { needs_human, action } = await problemAt(5);
  assert.deepEqual([needs_human, phone.texts().length], [true, 1]);
  assert.match(phone.texts()[0], /requests to hook refused/);

  await home.ok('dismiss', action.id);
  await post(url, 'no', {});
  assert.equal((await problemAt(1)).needs_human, false);
});

test('refused requests do not hide the refusal of a destination with the same name', async (t) => {
  const [{ home, url, table }, service] = [await webhookHome(t), await mockHttp(t, { status: 403 })];
  home.configure(table('phone') + destination('phone', { type: 'webhook', url: service.url }) + rule('phone', 'phone'));
  await home.start();
  await Promise.all([post(url, 'yes'), post(url, 'no', {})]);
  await until(async () => (await home.json('status')).problems.map(({ action }) => action.type).sort().join() === 'dismiss,retry');
});
