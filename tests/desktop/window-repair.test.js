import assert from 'node:assert/strict';
import { test } from 'node:test';

import { jobStates } from '../support/files.js';
import { destination, mockHttp, rule, until } from '../support/index.js';
import { discord, file, openApp, outbox } from './window-support.js';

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
  await window.shows('This problem is over. 1 message was dismissed.');
  await window.screenshot('repair-done');

  const posted = service.requests.filter(({ method, status }) => method === 'POST' && status === 200);
  assert.deepEqual(posted.map(({ json }) => json.content), texts.slice(1));
  assert.deepEqual(await jobStates(home), ['dismissed', 'delivered', 'delivered', 'delivered']);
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
  await window.shows(/0 of 2 messages delivered. The rest: 1 refused, 1 blocked[^]*Missing Access/);
  assert.doesNotMatch(await window.text(), /problem is over/);

  const sheet = () => window.run('return document.querySelector("dialog").innerText');
  service.reply = ({ method }) => (method === 'GET' ? { json: { id: '1', name: 'alerts', username: 'bot' } } : { status: 401, json: { message: '401: Unauthorized' } });
  await user.press('Check access');
  await window.shows('The check passed');
  await user.press('Retry 2 messages');
  await until(async () => /401: Unauthorized/.test(await sheet()) && !/Missing Access|The check passed/.test(await sheet()), sheet);
  assert.deepEqual(await jobStates(home), ['refused', 'blocked']);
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

  await until(async () => `${await jobStates(home)}` === 'delivered,delivered', 'both to be closed');
  assert.deepEqual(service.requests.map(({ json }) => json.content), ['One', 'Two', 'Two']);
});

test('a double click decides one of thirty doubts, Undo takes it back, and one action resends the rest in order', async (t) => {
  const service = await mockHttp(t, { json: { id: '1' } });
  const texts = Array.from({ length: 30 }, (_, n) => `Note ${n}`);
  async function prepare(home) {
    home.append('relay.jsonl', texts.map((text) => ({ to: 'team', text })));
    home.configure(`${outbox('relay')}${discord('team', service)}enabled = false\n`);
    await home.run('run', '--once');
    // As thirty crashes would leave them. Real doubts in a row make sending wait longer each time.
    home.sql('queue.db', "UPDATE jobs SET stage = 'sending', attempts = 1", { write: true });
    home.configure(outbox('relay') + discord('team', service));
  }
  const { home, window, user } = await openApp(t, outbox('relay') + discord('team', service), { prepare });
  const statesAre = (first) => until(async () => `${await jobStates(home)}` === `${[first, ...Array(29).fill('in_doubt')]}`, () => jobStates(home));
  await user.press('Review…');

  for (const [label, state] of [['It arrived', 'delivered'], ['Dismiss', 'dismissed']]) {
    await window.doubleClick(`//dialog//li//button[normalize-space() = "${label}"]`);
    await window.shows(/“Note 0”\.\s+Undo/);
    await statesAre(state);
    await until(() => window.run('return document.activeElement.matches("li") && document.activeElement.innerText.startsWith("Note 1")'), 'the focus on the next row');
    await window.screenshot('doubts-undo');
    await user.press('Undo');
    await statesAre('in_doubt');
    await window.shows(/Note 0[^]*Undone/);
  }
  assert.deepEqual(service.requests, []);

  await home.ok('pause');
  await user.press('Resend all…');
  await user.press('Resend all');
  await window.shows('30 messages still to go: 30 waiting. Waybill is paused');
  assert.doesNotMatch(await window.text(), /problem is over/);
  await user.press('Resume');
  await window.shows('This problem is over');
  assert.deepEqual(service.requests.map(({ json }) => json.content), texts);
});

test('a damaged queue is set aside, and what it had delivered is not taken for undelivered', async (t) => {
  async function prepare(home) {
    home.append('relay.jsonl', { to: 'log', text: 'One' }, { to: 'log', text: 'Two' });
    await home.ok('run', '--once');
    home.write('queue.db', 'not a database '.repeat(500));
  }
  const { home, window, user } = await openApp(t, outbox('relay') + file('log'), { prepare });
  home.append('relay.jsonl', { to: 'log', text: 'Held' });
  await window.shows(/items saved, automations held/i);
  await window.screenshot('queue-down');
  await user.press('Set aside…');
  await user.press('Set it aside and start a new one');
  await window.shows(/The damaged file is kept as[^]*Not finished yet[^]*2 items from relay unaccounted/);
  await user.press('Close');
  await window.shows(/1 delivered\s+0 refused\s+0 dropped\s+2 unknown/);

  await user.go('Needs you');
  await window.shows('Items that may have been delivered');
  await user.press('Replay all…');
  await window.shows('each will then be there twice');
  await window.screenshot('replay-warning');
  await user.press('Cancel');
  await user.press('Dismiss all…');
  await user.press('Dismiss all');
  await window.shows('Nothing needs you');
  assert.deepEqual(home.lines('log.txt'), ['One', 'Two', 'Held']);
});

test('the chart counts each message once, in the state that it has now', async (t) => {
  const hook = await mockHttp(t);
  hook.script.push(...Array(4).fill({ status: 400, body: 'No' }));
  const step = destination('echo', { type: 'command', run: ['echo', 'Hello'] });
  const rest = destination('hook', { type: 'webhook', url: hook.url }) + step + rule('relay', 'hook', { via: 'echo' });
  const { home, window, user } = await openApp(t, outbox('relay', 'allow = ["a"]') + rest);
  home.append('relay.jsonl', ['a', 'b', 'b'].map((from, n) => ({ from, text: `${n}` })));
  await window.shows(/0 delivered\s+1 refused\s+2 dropped/);
  for (let tries = 0; tries < 4; tries++) await home.run('retry', '--all');
  await home.ok('allow', 'relay', 'b', '--replay');
  await window.shows(/3 delivered\s+0 refused\s+0 dropped/);

  await user.go('History');
  await user.choose('State', 'Queued');
  await window.shows('No items match');
  await user.fill('Search', 'hello');
  await user.go('Status');
  await user.go('History');
  assert.deepEqual(await window.run('return [...document.querySelectorAll("[role=search] > *")].map(({ value }) => value)'), ['hello', '', 'item:queued', 'any']);
});
