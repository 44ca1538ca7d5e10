// A Telegram bot with photos, topics and replies, built from the documented behaviour of the Bot API.

import { mockHttp } from './http.js';

export const PHOTO = Buffer.from('\xff\xd8 a photo', 'latin1');

/** The error that Telegram gives with this status and description. */
export const telegramError = (status, description) => ({ status, json: { ok: false, error_code: status, description } });

/**
 * `write(keys)` has a person write a message, and gives it. `posts` holds the parameters of what the bot has
 * posted. `refusals` maps a chat's id to the reply for it, and `deleted` holds the ids of deleted messages.
 * A token that is added to `revoked` stops working.
 */
export async function mockBot(t) {
  let [updates, next] = [[], 100];
  const bot = { posts: [], refusals: new Map(), deleted: new Set(), revoked: new Set() };
  const ok = (result) => ({ json: { ok: true, result } });
  const { url } = await mockHttp(t, async (request) => {
    const { pathname, searchParams } = new URL(request.path, 'http://127.0.0.1');
    if (bot.revoked.has(/\/bot([^/]+)/.exec(pathname)?.[1])) return telegramError(401, 'Unauthorized');
    if (pathname.startsWith('/file/')) return { body: PHOTO };
    if (pathname.endsWith('/getFile')) return ok({ file_path: 'photos/1.jpg' });
    if (pathname.endsWith('/getMe')) return ok({ id: 123456, username: 'example_bot' });
    if (pathname.endsWith('/getWebhookInfo')) return ok({ url: '' });
    if (pathname.endsWith('/getUpdates')) return ok((updates = updates.filter(({ update_id }) => update_id >= searchParams.get('offset'))));
    const post = request.json ?? (await formOf(request));
    const { message_id, allow_sending_without_reply } = post.reply_parameters ?? {};
    if (bot.deleted.has(message_id) && !allow_sending_without_reply) return telegramError(400, 'Bad Request: message to be replied not found');
    return bot.refusals.get(post.chat_id) ?? ok({ message_id: bot.posts.push(post) });
  });
  const write = (keys) => {
    const [from, date] = [{ id: 42, is_bot: false, first_name: 'Reader' }, Math.floor(Date.now() / 1000)];
    const message = { message_id: next, date, from, chat: { id: 42, type: 'private' }, ...keys };
    updates.push({ update_id: next++, message });
    return message;
  };
  return Object.assign(bot, { url, write });
}

/** Telegram reads a form's numbers and objects as JSON. */
async function formOf({ bytes, headers }) {
  const form = Object.fromEntries(await new Response(bytes, { headers }).formData());
  for (const key of ['message_thread_id', 'reply_parameters']) if (form[key]) form[key] = JSON.parse(form[key]);
  return form;
}
