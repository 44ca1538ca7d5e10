// Titles, HTML and files for the services that are mocks: Discord, Slack and Telegram.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';

import { FILES, fileArguments, formOf, jobStates } from '../support/files.js';
import { createHome, destination, mockHttp, outbox, rule, services, source, TOKEN, until } from '../support/index.js';

const isForm = ({ headers }) => headers['content-type'].startsWith('multipart/');
const slackOk = (json) => ({ json: { ok: true, ...json } });

/** How each service takes a request: it adds the texts and files that people now see to `seen`. */
const receivers = {
  async discord(request, seen) {
    const form = isForm(request) ? await formOf(request) : { payload_json: request.body };
    const { content, attachments, allowed_mentions } = JSON.parse(form.payload_json);
    assert.deepEqual([allowed_mentions, attachments?.[0].filename], [{ parse: [] }, form['files[0]']?.name]);
    seen.push(...[content, form['files[0]']].filter(Boolean));
    return services.discord.accepted;
  },
  async telegram(request, seen) {
    const { text, caption, document } = isForm(request) ? await formOf(request) : request.json;
    assert.ok(request.path.endsWith(document ? '/sendDocument' : '/sendMessage'));
    seen.push(...[text, caption, document].filter(Boolean));
    return services.telegram.accepted;
  },
  async slack(request, seen, upload) {
    if (request.path === '/chat.postMessage') return (seen.push(request.json.text), services.slack.accepted);
    if (request.path === '/upload') {
      assert.deepEqual([request.headers.authorization, request.bytes.length], [undefined, upload.length]);
      upload.file = { name: upload.name, type: request.headers['content-type'], bytes: request.bytes };
      return { body: 'OK' };
    }
    const form = await formOf(request);
    if (request.path === '/users.conversations') {
      const second = { channels: [{ id: 'C1', name: 'alerts' }] };
      return slackOk(form.cursor ? second : { channels: [{ id: 'C2', name: 'other' }], response_metadata: { next_cursor: 'more' } });
    }
    if (request.path === '/files.getUploadURLExternal') {
      Object.assign(upload, { name: form.filename, length: Number(form.length) });
      return slackOk({ upload_url: `http://${request.headers.host}/upload`, file_id: 'F1' });
    }
    assert.deepEqual([request.path, form.channel_id, JSON.parse(form.files)[0].id], ['/files.completeUploadExternal', 'C1', 'F1']);
    seen.push(upload.file);
    return slackOk({ files: [{ id: 'F1' }] });
  },
};
receivers['discord-webhook'] = receivers.discord;

/** `chat.interrupt` may answer a request in the service's place. */
async function setUp(t, name, more = '') {
  const [chat, upload] = [{ seen: [] }, {}];
  chat.mock = await mockHttp(t, (request) => chat.interrupt?.(request) ?? receivers[name](request, chat.seen, upload));
  chat.home = createHome(t, destination('team', services[name].keys(chat.mock.url)) + more);
  chat.send = (text, files, ...flags) => chat.home.run('send', '--to', 'team', text, ...fileArguments(chat.home, files), ...flags);
  chat.dead = async () => (await chat.home.run('dead')).stdout;
  return chat;
}

const [PDF, PHOTO] = Object.entries(FILES).map(([name, bytes], at) => ({ name, type: ['application/pdf', 'image/png'][at], bytes }));
/** The request that would show the photo to people. */
const showsPhoto = ({ path, body }) => body.includes('photo.png') && !path.includes('getUploadURL');

for (const name of ['discord', 'discord-webhook', 'slack', 'telegram']) {
  test(`${name}: the title, the text and every file arrive, and a retry repeats none`, async (t) => {
    const chat = await setUp(t, name);
    const failures = [{ status: 503, headers: { 'retry-after': '1' }, body: 'Unavailable' }];
    chat.interrupt = (request) => (showsPhoto(request) ? failures.pop() : undefined);
    await chat.send('Please pay', FILES, '--title', 'Invoice');
    const text = name.startsWith('discord') ? '**Invoice**\nPlease pay' : 'Invoice\nPlease pay';
    assert.deepEqual([await jobStates(chat.home), failures, chat.seen], [['delivered'], [], [text, PDF, PHOTO]]);
  });

  test(`${name}: files need no text`, async (t) => {
    const chat = await setUp(t, name);
    assert.equal((await chat.send(' ', FILES)).code, 0);
    assert.deepEqual(chat.seen, [PDF, PHOTO]);
  });
}

test('a kill during the second file leaves only that one in doubt', async (t) => {
  const chat = await setUp(t, 'telegram');
  chat.interrupt = (request) => (showsPhoto(request) ? 'hang' : undefined);
  const hub = await chat.home.start();
  chat.home.spawn(['send', '--to', 'team', 'Hello', ...fileArguments(chat.home, FILES)]);
  await until(() => chat.mock.requests.some(showsPhoto));
  await hub.kill();
  chat.interrupt = undefined;
  await chat.home.run('run', '--once');
  const [job] = await chat.home.json('jobs');
  assert.equal(job.state, 'in_doubt');
  await chat.home.ok('retry', job.id);
  assert.deepEqual(chat.seen, ['Hello', PDF, PHOTO]);
});

test('confirming that the text arrived still sends the files', async (t) => {
  const chat = await setUp(t, 'slack');
  chat.mock.script.push('cut');
  await chat.send('Hello', FILES);
  await chat.home.ok('arrived', (await chat.home.json('jobs'))[0].id);
  await chat.home.ok('run', '--once');
  assert.deepEqual([await jobStates(chat.home), chat.seen], [['delivered'], [PDF, PHOTO]]);
});

for (const [name, size, cause] of [
  ['telegram', (50 << 20) + 1, /Telegram's limit of 50 MB/],
  ['telegram', 0, /Telegram takes no empty file/],
  ['slack', 0, /Slack takes no empty file/],
  ['discord', (100 << 20) + 1, /Discord's limit of 100 MB/],
]) {
  test(`${name}: a file of ${size} bytes is refused before anything is sent`, async (t) => {
    const chat = await setUp(t, name);
    await chat.send('Hello', { ...FILES, 'last.bin': size });
    assert.deepEqual([await jobStates(chat.home), chat.mock.requests], [['refused'], []]);
    assert.match(await chat.dead(), cause);
  });
}

for (const [name, reply, cause] of [
  ['discord', { status: 413, json: { code: 40005, message: 'Request entity too large' } }, /Discord's limit, which is 20 MB/],
  ['discord', { status: 403, json: { code: 50013, message: 'Missing Permissions' } }, /Attach Files/],
  ['telegram', { status: 400, json: { ok: false, error_code: 400, description: 'Bad Request: not enough rights to send documents to the chat' } }, /may not send files/],
  ['slack', { json: { ok: false, error: 'missing_scope' } }, /files:write/],
  ['slack', { json: { ok: false, error: 'file_upload_size_restricted' } }, /own limit on size/],
]) {
  test(`${name}: the refusal ${cause.source} blocks no message without files`, async (t) => {
    const chat = await setUp(t, name);
    chat.interrupt = ({ body }) => (body.includes('photo.png') ? reply : undefined);
    await chat.send(' ', { 'photo.png': PHOTO.bytes });
    await chat.send('Next', {});
    assert.deepEqual([await jobStates(chat.home), chat.seen], [['refused', 'delivered'], ['Next']]);
    assert.match(await chat.dead(), cause);
  });
}

test('slack: an upload that is cut before the file is shared is no doubt', async (t) => {
  const chat = await setUp(t, 'slack');
  chat.interrupt = ({ path }) => (path === '/upload' ? 'cut' : undefined);
  await chat.home.start();
  await chat.send(' ', FILES, '--wait', '1s');
  await until(async () => (await jobStates(chat.home))[0] === 'retrying');
  assert.deepEqual(chat.seen, []);
});

test('an upload that breaks off is tried again, and one with no reply after its end is in doubt', async (t) => {
  const server = createServer((socket) => socket.once('data', () => socket.destroy())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const early = destination('early', services.telegram.keys(`http://127.0.0.1:${server.address().port}`));
  const { home, mock, send } = await setUp(t, 'telegram', early);
  await home.start();
  // More than the system's buffers hold.
  await home.run('send', '--to', 'early', '--wait', '1s', ' ', ...fileArguments(home, { 'large.bin': 48 << 20 }));
  mock.script.push('cut');
  await send(' ', FILES);
  await until(async () => (await jobStates(home)).join() === 'retrying,in_doubt');
});

test('slack: a webhook is given no file', async (t) => {
  const chat = await setUp(t, 'slack-webhook');
  const { code, stderr } = await chat.send('Hello', FILES);
  assert.notEqual(code, 0);
  assert.match(stderr, /cannot carry files/);
});

test('discord: a title counts towards the length of the first part', async (t) => {
  const chat = await setUp(t, 'discord');
  await chat.send('x'.repeat(2000), {}, '--title', '**Loud**');
  assert.ok(chat.seen.every((part) => part.length <= 2000));
  assert.equal(chat.seen.join(''), `**\\*\\*Loud\\*\\***\n${'x'.repeat(2000)}`);
});

test('telegram: HTML becomes styles, and HTML that is too long gives way to the text', async (t) => {
  const keys = { title: 'News', text: 'plain', html: '<p><a href="https://example.org/">{{ text }}</a></p>' };
  const { home, mock, seen } = await setUp(t, 'telegram', outbox() + rule('relay', 'team', keys));
  home.append('outbox.jsonl', { text: '<b> & co' }, { text: 'x'.repeat(5000) });
  await home.ok('run', '--once');
  assert.deepEqual(seen, ['News\n<b> & co', 'News\nplain']);
  assert.deepEqual(mock.requests[0].json.entities, [
    { type: 'text_link', offset: 5, length: 8, url: 'https://example.org/' },
    { type: 'bold', offset: 0, length: 4 },
  ]);
});

test('telegram: a photo to the bot is saved, and a file past its limit is refused', async (t) => {
  const message = (id, media) => ({ update_id: id, message: { message_id: id, date: 1, from: { id: 42 }, chat: { id: 42 }, ...media } });
  const updates = [
    message(1, { photo: [{ file_id: 'small', file_size: 1 }, { file_id: 'large', file_size: PHOTO.bytes.length }] }),
    message(2, { document: { file_id: 'huge', file_name: 'film.mp4', file_size: 21 << 20 } }),
    message(3, { document: { file_id: 'unknown', file_name: 'old.txt', file_size: 1 } }),
  ];
  const mock = await mockHttp(t, ({ path }) => {
    if (path.includes('/getUpdates')) return { json: { ok: true, result: path.includes('offset') ? [] : updates } };
    if (path.endsWith('/getFile?file_id=large')) return { json: { ok: true, result: { file_path: 'photos/file_1.jpg' } } };
    if (path === `/file/bot${TOKEN}/photos/file_1.jpg`) return { body: PHOTO.bytes };
    return { status: 400, json: { ok: false, error_code: 400, description: 'Bad Request: invalid file_id' } };
  });
  const bot = source('bot', { type: 'telegram', token: TOKEN, api_url: mock.url, allow: ['42'], backfill: true });
  const folder = (name) => destination(name, { type: 'folder', path: name });
  const home = createHome(t, bot + folder('a') + folder('b') + rule('bot', 'a') + rule('bot', 'b', { attach: true }));
  await home.run('run', '--once');
  assert.deepEqual(await jobStates(home), ['delivered', 'delivered', 'refused', 'refused', 'refused', 'refused']);
  assert.deepEqual([home.read('a/photo.jpg'), home.read('b/photo.jpg')], Array(2).fill(PHOTO.bytes.toString()));
  assert.match((await home.run('dead')).stdout, /limit of 20 MB/);
});
