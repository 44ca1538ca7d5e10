// Titles, HTML and files through real servers: Dovecot, aiosmtpd, ntfy and Synapse.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { FILES, fileArguments, jobStates } from '../support/files.js';
import { createHome, destination, outbox, rule, source } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { startNtfy, withoutNtfy } from '../support/ntfy.js';
import { startSynapse } from '../support/synapse.js';

const [PDF, PHOTO] = Object.values(FILES);
const dead = async (home) => (await home.run('dead')).stdout;
const download = async (url, headers) => Buffer.from(await (await fetch(url, { headers })).arrayBuffer());

test('smtp', async (t) => {
  const mail = await startMail(t);
  const smtp = (more = '') => destination('me', `${mail.smtpKeys()}\nfrom = "waybill@example.org"\nto = "me@example.org"\n${more}`);
  const last = async () => (await mail.smtp.received()).at(-1);
  const filesOf = ({ files }) => files.map(({ name, type, base64 }) => [name, type, Buffer.from(base64, 'base64')]);

  await t.test('forwards the files that attach names, with a subject and HTML', async (t) => {
    const keys = { title: 'Fwd: {{ title }}', text: '{{ text | trim }}', html: '<p>{{ text | trim }}</p>', attach: '*.pdf' };
    const home = createHome(t, source('inbox', `${mail.imapKeys()}\nbackfill = true`) + smtp() + rule('inbox', 'me', keys));
    const attachments = [{ name: 'photo.png', content: PHOTO }, { name: 'bill.pdf', type: 'application/pdf', content: PDF }];
    await mail.deliver({ subject: 'Bill', text: '1 < 2\r\n.\r\nend', attachments });
    await home.ok('run', '--once');
    const got = await last();
    assert.deepEqual([got.subject, got.text.trim(), got.html.trim()], ['Fwd: Bill', '1 < 2\n.\nend', '<p>1 &lt; 2\n.\nend</p>']);
    assert.deepEqual(filesOf(got), [['bill.pdf', 'application/pdf', PDF]]);
  });

  await t.test('takes files with no text, with any name and of any kind', async (t) => {
    const home = createHome(t, smtp());
    const long = `${'語'.repeat(60)}.txt`;
    await home.ok('send', '--to', 'me', ' ', ...fileArguments(home, { ...FILES, [long]: '', 'a"\r\nBcc: b.eml': 'Subject: x\n\n.\n' }));
    const got = await last();
    assert.equal(got.subject, 'Rechnung März.pdf');
    assert.deepEqual(filesOf(got), [
      ['Rechnung März.pdf', 'application/pdf', PDF],
      ['photo.png', 'image/png', PHOTO],
      [long, 'text/plain', Buffer.alloc(0)],
      ['a___Bcc_ b.eml', 'application/octet-stream', Buffer.from('Subject: x\n\n.\n')],
    ]);
  });

  await t.test("the destination's subject comes first, and sees the title", async (t) => {
    const home = createHome(t, smtp('subject = "[home] {{ message.title }}"'));
    await home.ok('send', '--to', 'me', '--title', 'Door', 'Open');
    assert.deepEqual([(await last()).subject, (await last()).text], ['[home] Door', 'Open\n']);
  });

  await t.test("a mail past the server's size is refused by name", async (t) => {
    const home = createHome(t, smtp());
    await home.run('send', '--to', 'me', 'Large', ...fileArguments(home, { 'large.bin': 25 << 20 }));
    await home.ok('send', '--to', 'me', 'Next');
    assert.deepEqual(await jobStates(home), ['refused', 'delivered']);
    assert.match(await dead(home), /past the limit of 32 MB/);
  });
});

test('ntfy: titles and files arrive as written, and a file past the limit is refused by name', { skip: withoutNtfy }, async (t) => {
  const home = createHome(t);
  const settings = { 'attachment-cache-dir': home.path('attachments'), 'attachment-file-size-limit': '1M' };
  const ntfy = await startNtfy(t, { ...settings, 'base-url': 'http://127.0.0.1' });
  home.configure(outbox() + destination('push', { type: 'ntfy', url: `${ntfy.url}/alerts` }));
  home.append('outbox.jsonl', ['Plain', 'Grüße\r\nX-Tags: a', '=?UTF-8?B?eA==?='].map((title) => ({ to: 'push', title, text: 'Body' })));
  await home.ok('run', '--once');
  await home.ok('send', '--to', 'push', '--title', 'Bill', 'Zwei\nZeilen für dich', ...fileArguments(home, FILES));
  await home.ok('send', '--to', 'push', 'C:\\new', ...fileArguments(home, { 'note.txt': 'text' }));
  const messages = await ntfy.messages('alerts');
  assert.deepEqual(messages.map(({ title, message, attachment }) => [title, message, attachment?.name]), [
    ['Plain', 'Body', undefined],
    ['Grüße X-Tags: a', 'Body', undefined],
    ['=?UTF-8?B?eA==?=', 'Body', undefined],
    ['Bill', 'Zwei\nZeilen für dich', 'Rechnung März.pdf'],
    ['Bill', 'You received a file: photo.png', 'photo.png'],
    [undefined, 'C:\\new', undefined],
    [undefined, 'You received a file: note.txt', 'note.txt'],
  ]);
  assert.deepEqual(await download(ntfy.url + new URL(messages[3].attachment.url).pathname), PDF);

  await home.run('send', '--to', 'push', 'Large', ...fileArguments(home, { 'large.bin': 30 << 20 }));
  assert.equal((await jobStates(home)).at(-1), 'refused');
  assert.match(await dead(home), /the ntfy server's limit of 1 MB/);
});

test('ntfy: a server that takes no files refuses them, small or large', { skip: withoutNtfy }, async (t) => {
  const ntfy = await startNtfy(t);
  const home = createHome(t, destination('push', { type: 'ntfy', url: `${ntfy.url}/alerts` }));
  for (const size of [10, 10 << 20]) await home.run('send', '--to', 'push', 'Hello', ...fileArguments(home, { 'a.bin': size }));
  assert.deepEqual([await jobStates(home), await ntfy.messages('alerts')], [['refused', 'refused'], []]);
  assert.match(await dead(home), /takes no files/);
});

test('matrix', async (t) => {
  const synapse = await startSynapse(t, { enable_media_repo: true, max_upload_size: '1M' });
  const [person, bot] = [await synapse.user('person'), await synapse.user('bot')];
  const account = { type: 'matrix', homeserver: synapse.url, token: bot.token };
  const authorization = `Bearer ${person.token}`;
  const setUp = async (t, more = () => '') => {
    const room = await person.createRoom([bot]);
    const contents = async () => (await person.messages(room)).map(({ content }) => content);
    return { room, contents, home: createHome(t, destination('room', { ...account, room }) + more(room)) };
  };

  await t.test('shows a title and HTML', async (t) => {
    const { home, contents } = await setUp(t, () => outbox() + rule('relay', 'room', { title: 'A & B', html: '<i>{{ text }}</i>' }));
    home.append('outbox.jsonl', { text: '<b>' }, { text: 'x'.repeat(40_000) });
    await home.ok('run', '--once');
    const [short, long] = await contents();
    assert.deepEqual([short.body, short.formatted_body], ['A & B\n<b>', '<strong>A &amp; B</strong><br><i>&lt;b&gt;</i>']);
    assert.deepEqual([long.body.length, long.formatted_body], [40_006, undefined]);
  });

  await t.test('uploads files, and sends nothing of a message whose file is too large', async (t) => {
    const { home, contents } = await setUp(t);
    await home.run('send', '--to', 'room', 'Large', ...fileArguments(home, { 'large.bin': (1 << 20) + 1 }));
    await home.ok('send', '--to', 'room', 'Hello', ...fileArguments(home, FILES));
    const events = await contents();
    assert.deepEqual(events.map(({ msgtype, body }) => [msgtype, body]), [['m.notice', 'Hello'], ['m.file', 'Rechnung März.pdf'], ['m.image', 'photo.png']]);
    assert.deepEqual(await download(`${synapse.url}/_matrix/client/v1/media/download/${events[1].url.slice(6)}`, { authorization }), PDF);
    assert.match(await dead(home), /the Matrix homeserver's limit of 1 MB/);
  });

  await t.test('gives the file of a message, whatever size its sender claims', async (t) => {
    const chat = (room) => source('chat', { ...account, rooms: [room], allow: [person.id] });
    const saving = destination('saved', { type: 'folder', path: 'saved' }) + rule('chat', 'saved', { attach: true });
    const { home, room } = await setUp(t, (room) => chat(room) + saving);
    await home.ok('run', '--once');
    const upload = await fetch(`${synapse.url}/_matrix/media/v3/upload`, { method: 'POST', headers: { authorization }, body: PDF });
    const file = (body, url) => person.say(room, { msgtype: 'm.file', body, url, info: { size: 1 } });
    await file('../bill.pdf', (await upload.json()).content_uri);
    for (const url of ['mxc://localhost/missing', 'mxc://../..']) await file('other.pdf', url);
    await home.run('run', '--once');
    assert.deepEqual([await jobStates(home), readFileSync(home.path('saved/bill.pdf'))], [['delivered', 'refused', 'refused'], PDF]);
  });
});
