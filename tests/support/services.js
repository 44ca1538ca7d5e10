// Stand-ins for services that cannot be run here, built from their documented replies.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { mockHttp } from './http.js';
import { root } from './paths.js';

export const TOKEN = '123456:planted-secret-token';

/** For each HTTP destination: its keys at an address, its receipt, and the text in a request. */
export const services = {
  discord: {
    keys: (url) => ({ type: 'discord', token: TOKEN, channel: '1200000000000000002', api_url: url }),
    accepted: { json: { id: '1' } },
    text: ({ json }) => json.content,
  },
  'discord-webhook': {
    keys: (url) => ({ type: 'discord', webhook_url: `${url}/api/webhooks/1/${TOKEN}` }),
    accepted: { json: { id: '1' } },
    text: ({ json }) => json.content,
  },
  slack: {
    keys: (url) => ({ type: 'slack', token: TOKEN, channel: '#alerts', api_url: url }),
    accepted: { json: { ok: true, channel: 'C1', ts: '1.1' } },
    text: ({ json }) => json.text,
  },
  'slack-webhook': {
    keys: (url) => ({ type: 'slack', webhook_url: `${url}/services/T/B/${TOKEN}` }),
    accepted: { body: 'ok' },
    text: ({ json }) => json.text,
  },
  telegram: {
    keys: (url) => ({ type: 'telegram', token: TOKEN, chat: '42', api_url: url }),
    accepted: { json: { ok: true, result: { message_id: 1, chat: { id: 42 } } } },
    text: ({ json }) => json.text,
  },
  matrix: {
    keys: (url) => ({ type: 'matrix', homeserver: url, token: TOKEN, room: '!room:example.org' }),
    accepted: { json: { event_id: '$1' } },
    text: ({ json }) => json.body,
  },
  ntfy: {
    keys: (url) => ({ type: 'ntfy', url: `${url}/alerts`, token: TOKEN }),
    accepted: { json: { id: '1', event: 'message' } },
    text: ({ json, body }) => json?.message ?? body,
  },
  webhook: {
    keys: (url) => ({ type: 'webhook', url: `${url}/hook`, headers: { Authorization: `Bearer ${TOKEN}` } }),
    accepted: { status: 204 },
    text: ({ json }) => json.text,
  },
  llm: {
    keys: (url) => ({ type: 'llm', url: `${url}/v1`, model: 'example', token: TOKEN }),
    accepted: { json: { id: '1', choices: [{ message: { content: 'Short' }, finish_reason: 'stop' }] } },
    text: ({ json }) => json.messages.at(-1).content,
  },
};

/** A Telegram bot's inbox, which forgets an update once a higher offset confirms it. */
export async function mockTelegram(t) {
  let [updates, next] = [[], 100];
  const mock = await mockHttp(t, async ({ path, json }) => {
    if (!path.includes('getUpdates')) return { json: { ok: true, result: { id: 123456, username: 'bot' } } };
    updates = updates.filter(({ update_id }) => update_id >= (json?.offset ?? 0));
    if (!updates.length && json?.timeout) await new Promise((resolve) => setTimeout(resolve, 200));
    return { json: { ok: true, result: updates } };
  });
  mock.receive = (text) => {
    const [date, person] = [Math.floor(Date.now() / 1000), { id: 42, first_name: 'Reader' }];
    updates.push({ update_id: next, message: { message_id: next++, date, from: person, chat: person, text } });
  };
  return mock;
}

/** Makes an empty chat.db, and gives a function that adds a message to it. */
export function chatDatabase(path) {
  const sql = (input) => execFileSync('sqlite3', ['-cmd', '.timeout 10000', path], { input });
  sql(readFileSync(join(root, 'src-tauri/crates/connectors/tests/sources/imessage/chat.sql')));
  sql("PRAGMA journal_mode = WAL; INSERT INTO chat (guid) VALUES ('chat')");
  return (sender, text) =>
    sql(`BEGIN; INSERT OR IGNORE INTO handle (id, service) VALUES ('${sender}', 'iMessage');
      INSERT INTO message (guid, text, date, handle_id)
      SELECT hex(randomblob(16)), '${text}', ${BigInt(Date.now() - Date.UTC(2001, 0)) * 1_000_000n}, ROWID FROM handle WHERE id = '${sender}';
      INSERT INTO chat_message_join VALUES (1, last_insert_rowid()); COMMIT;`);
}

/** A JSON Feed with these entries, newest first. */
export const feedOf = (...titles) => ({
  json: {
    version: 'https://jsonfeed.org/version/1.1',
    title: 'Blog',
    items: titles.map((title) => ({ id: title, title, content_text: `${title}. More.`, url: `https://example.org/${encodeURIComponent(title)}` })),
  },
});
