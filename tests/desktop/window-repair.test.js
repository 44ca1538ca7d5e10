import assert from 'node:assert/strict';
import { test } from 'node:test';

import { mockHttp, until } from '../support/index.js';
import { discord, file, openApp, outbox } from './window-support.js';

const states = async (home) => (await home.json('jobs', '--limit', '0')).map(({ state }) => state).reverse();

test('a rejected token is replaced, checked and retried in one flow', async (t) => {
  const service = await mockHttp(t, ({ headers }) =>
    headers.authorization === 'Bot new-token'
      ? { json: { id: '1', name: 'alerts', username: 'bot' } }
      : { status: 401, json: { message: '401: Unauthorized', code: 0 } },
  );
  const { home, window, user } = await openApp(t, outbox('relay') + discord('team', service), { keyring: true });
  const texts = ['One', 'Two', 'Three', 'Four'];
  home.append('relay.jsonl', texts.map((text) => ({ to: 'team', text })));

  await user.press('Fix and retry…');
  await window.shows('401: Unauthorized');
  await user.press('Check access');
  await window.find('dialog [role=alert]');
  await user.open('Change the settings');
  await user.fill('Bot token', 'new-token');
  await user.press('Save and check');
  await window.shows('The check passed');
  await user.tick('One');
  await window.screenshot('repair-checked');
  await user.press('Retry 3 messages');
  await window.shows('3 of 3 messages delivered');
  await window.shows('This problem is over');
  await window.screenshot('repair-done');

  const posted = service.requests.filter(({ method, status }) => method === 'POST' && status === 200);
  assert.deepEqual(posted.map(({ json }) => json.content), texts.slice(1));
  assert.deepEqual(await states(home), ['dismissed', 'delivered', 'delivered', 'delivered']);
});

test('a retry that is refused again is not shown as delivered', async (t) => {
  const service = await mockHttp(t, { status: 403, json: { message: 'Missing Access', code: 50001 } });
  const { home, window, user } = await openApp(t, outbox('relay') + discord('team', service));
  home.append('relay.jsonl', { to: 'team', text: 'One' }, { to: 'team', text: 'Two' });
  await user.press('Fix and retry…');
  let answer;
  service.script.push(() => new Promise((resolve) => (answer = resolve)));
  await user.press('Retry 2 messages');
  await until(() => answer, 'the second attempt');
  await window.shows(/All automations are running[^]*0 of 2 messages delivered/);
  assert.doesNotMatch(await window.text(), /problem is over/);
  await window.screenshot('repair-sending');

  answer(service.reply);
  await window.shows(/0 of 2 messages delivered[^]*Missing Access/);
  assert.doesNotMatch(await window.text(), /problem is over/);
  assert.deepEqual(await states(home), ['refused', 'blocked']);
});

test('doubts and unreadable lines are settled one by one', async (t) => {
  const service = await mockHttp(t, { json: { id: '1' } });
  service.script.push('cut', 'cut');
  const { home, window, user } = await openApp(t, outbox('relay') + discord('team', service));
  home.append('relay.jsonl', { to: 'team', text: 'One' }, { to: 'team', text: 'Two' }, '{"text": broken');
  await user.go('Needs you');

  const button = (text, label) => `//li[contains(., "${text}")]//button[normalize-space() = "${label}"]`;
  const decisions = [button('One', 'It arrived'), button('Two', 'Resend'), button('Unreadable', 'Dismiss')];
  await Promise.all(decisions.map((each) => window.find(each)));
  for (const decision of decisions) {
    await window.click(decision);
    // The rows below move up when it goes.
    await until(async () => (await window.all(decision)).length === 0, () => window.text());
  }
  await window.shows('Nothing needs you');

  await until(async () => `${await states(home)}` === 'delivered,delivered', 'both to be closed');
  assert.deepEqual(service.requests.map(({ json }) => json.content), ['One', 'Two', 'Two']);
});

test('a damaged queue is set aside, and what was held goes out', async (t) => {
  const prepare = (home) => home.write('queue.db', 'not a database '.repeat(500));
  const { home, window, user } = await openApp(t, outbox('relay') + file('log'), { prepare });
  home.append('relay.jsonl', { to: 'log', text: 'Held' });
  await window.shows(/items saved, automations held/i);
  await window.screenshot('queue-down');
  await user.press('Set aside…');
  await user.press('Set it aside and start a new one');
  await window.shows('The damaged file is kept as');
  await until(() => home.lines('log.txt').includes('Held'), 'the delivery');
});
