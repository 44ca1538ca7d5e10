import { setTimeout as sleep } from 'node:timers/promises';

import { destination, mockHttp, services, source, TOKEN } from '../support/index.js';

const OWNER = 42;
export const NO_ACCESS = { status: 403, json: { message: 'Missing Access', code: 50001 } };

/** A line for the top of the configuration. */
export const alerts = (...names) => `alerts = ${JSON.stringify(names)}\n`;

/** A destination on a mock of its service. `texts()` gives what the service has accepted. */
export async function mockService(t, name, type, keys) {
  const service = services[type];
  const mock = await mockHttp(t, service.accepted);
  return Object.assign(mock, {
    toml: destination(name, { ...service.keys(mock.url), ...keys }),
    accept: () => (mock.reply = service.accepted),
    texts: () => mock.requests.filter(({ status }) => status < 300).map(service.text),
  });
}

/** The Telegram source `bot`, which takes commands from OWNER. `answers` holds the body of each message that it sent. */
export async function mockBot(t, keys) {
  let [updates, next] = [[], 100];
  const bot = await mockHttp(t, async ({ path, json }) => {
    const { pathname, searchParams } = new URL(path, bot.url);
    const ok = (result) => ({ json: { ok: true, result } });
    if (pathname.endsWith('getMe')) return ok({ id: 123456, username: 'waybill_bot' });
    if (pathname.endsWith('sendMessage')) return bot.refusal ?? ok({ message_id: bot.answers.push(json) });
    updates = updates.filter(({ update_id }) => update_id >= Number(searchParams.get('offset')));
    if (!updates.length && Number(searchParams.get('timeout'))) await sleep(200);
    return ok(updates);
  });
  bot.answers = [];
  bot.toml = source('bot', { type: 'telegram', token: TOKEN, api_url: bot.url, control: [`${OWNER}`], ...keys });
  /** `more` replaces keys of the message. */
  bot.say = (text, more) => {
    const message = { message_id: next, date: Math.floor(Date.now() / 1000), from: { id: OWNER }, chat: { id: 7 }, text, ...more };
    updates.push({ update_id: next++, message });
  };
  return bot;
}

/** The consequence of each problem in the status. */
export const consequences = async (home) => (await home.json('status')).problems.map(({ consequence }) => consequence);
