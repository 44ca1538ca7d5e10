// Each recipe of the manual, set up from the gallery with no file or terminal.

import assert from 'node:assert/strict';
import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { calendarOf } from '../support/calendars.js';
import { keys } from '../support/desktop.js';
import { chatDatabase, feedOf, freePort, mockHttp, root, TOKEN, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { mockBot } from '../support/telegram.js';
import { openForms } from './window-forms.js';
import { openApp } from './window-support.js';

const ROOM = '!news:example.org';
const FEEDS = 'Hear of each new post';

/** One server stands in for every site and API. */
async function startServices(t) {
  const [mail, bot, port] = await Promise.all([startMail(t), mockBot(t), freePort()]);
  await Promise.all(['Archive', 'Newsletters'].map((mailbox) => mail.imap.create({ mailbox })));
  const web = await mockHttp(t, ({ path }) => {
    if (path.startsWith('/feed')) return feedOf('Old');
    if (path.startsWith('/shop')) return { body: '<span class="price">520,00 €</span>' };
    if (path.startsWith('/calendar')) return { body: calendarOf() };
    if (path.endsWith('/auth')) return { json: { success: true } };
    if (path.startsWith('/v1')) return { json: { data: [{ id: 'llama3.2' }], choices: [{ message: { content: 'other' } }] } };
    if (path.includes('m.room.encryption')) return { status: 404, json: { errcode: 'M_NOT_FOUND' } };
    return { json: { id: '1', event: 'message', user_id: '@bot:example.org', joined_rooms: [ROOM], membership: 'join' } };
  });
  return { mail, bot, web, listen: `127.0.0.1:${port}` };
}

/** What a person types for each part of each recipe. A text in the place of the fields is an entry of its menu. */
function answers({ mail, bot, web, listen }, home) {
  const server = (port) => ({ Server: '127.0.0.1', more: { Port: port, 'Certificate file': mail.caFile } });
  const login = { 'User name': mail.user, Password: mail.password };
  const inbox = (sender) => ({ ...server(mail.imapTlsPort), ...login, ...(sender && { 'Allowed senders': sender }) });
  const smtp = { ...server(mail.smtpStarttlsPort), From: 'me@example.test' };
  smtp.more.Security = { option: 'starttls' };
  const at = (path) => ({ Address: `${web.url}/${path}` });
  const program = { 'Program and arguments': home.path('program') };
  const telegram = { more: { 'API address': bot.url } };
  const model = { 'Base address': `${web.url}/v1` };
  return {
    'File invoices by year': { inbox: inbox('billing@example.com') },
    'Summarise a feed into Matrix': {
      blog: 'Use my blog',
      room: { Homeserver: web.url, 'Access token': TOKEN, Room: ROOM },
    },
    'Mail a morning digest': { news: at('feed/news'), releases: 'Use my blog', essays: 'Leave it out', me: { ...smtp, ...login, To: 'me@example.test' } },
    'Run a script by text message': { region: { Country: 'US' }, texts: { Database: home.path('chat.db'), 'Allowed senders': '(202) 555-0143' }, backup: program },
    'Draft answers to clients': { inbox: inbox('@example.net'), agent: { Program: { option: 'false' }, ...program }, answer: smtp },
    'Ask an agent about a photo': { bot: { ...telegram, 'Bot token': TOKEN }, answer: telegram },
    'Run a command from a phone shortcut': { phone: { 'Listen on': listen }, backup: 'Use my backup' },
    'Read many feeds by folder': {
      advisories: at('feed/advisories'),
      compilers: 'Use my news',
      books: 'Leave it out',
      phone: { 'Topic address': `${web.url}/topic` },
      me: 'Use my me',
    },
    'Turn mail into tasks': { inbox: inbox('me@example.org'), tasks: { Token: TOKEN, more: at('tasks') } },
    'Name, upload and move a scan': { read: at('tika'), kind: model, paperless: { ...at('paperless'), '(secret)': `Token ${TOKEN}` } },
    'Triage mail with a model': { inbox: 'Use my inbox', label: model, phone: 'Use my phone-2', accountant: 'Use my me' },
    'Hear when a price falls': { laptop: { ...at('shop'), '(second)': '.price' }, phone: 'Use my desktop' },
    'Be reminded of meetings': { meetings: at('calendar'), phone: 'Use my phone-2' },
    'Notice a dead Waybill': { phone: 'Use my phone-2', heartbeat: at('heartbeat') },
  };
}

async function fillPart(window, part, { more, ...fields }) {
  const within = `//dialog//fieldset[@aria-label="${part}"]`;
  const unlabelled = { '(secret)': `${within}//input[@type="password"]`, '(second)': `(${within}//input)[2]` };
  for (const [label, value] of Object.entries(fields)) {
    const field = unlabelled[label] ?? `${within}//*[@id = ${within}//label[. = "${label}"]/@for]`;
    if (value.option) await window.click(`${field}/option[@value="${value.option}"]`);
    else await window.type(field, value);
  }
  if (!more) return;
  await window.click(`${within}/details/summary`);
  await fillPart(window, part, more);
}

test('each recipe is set up from the gallery, and runs', async (t) => {
  const services = await startServices(t);
  const { mail, bot, web, listen } = services;
  const { desktop, home, window, user, view, tabTo } = await openForms(t, undefined, { keyring: true });
  home.write('program', '#!/bin/sh\necho run >> runs\necho Thank you\n', { mode: 0o755 });
  chatDatabase(home.path('chat.db'));
  await desktop.run('mkdir', desktop.path('Scans'));
  const all = answers(services, home);
  assert.equal(Object.keys(all).length + 1, readdirSync(join(root, 'docs', 'recipes')).length, 'each recipe has its answers here');

  await t.test(`${FEEDS}, by keyboard alone`, async () => {
    await view('welcome', 'Start with a recipe');
    await tabTo(FEEDS);
    await window.press(keys.enter);
    await window.shows('Test and start');
    await tabTo('Test and start');
    await window.press(keys.enter);
    await window.shows('Fill in “Address”');
    await window.press(...`${web.url}/feed`, keys.enter);
    await view('started', 'Run it on this item');
    await tabTo('Run it on this item');
    await window.press(keys.enter);
    await window.shows('Delivered');
    await tabTo('Done');
    await window.press(keys.enter);
    await user.sheetsClosed();
  });

  let token;
  async function setUp(title, parts) {
    await user.press('Recipes');
    await user.open(title);
    if (title === 'File invoices by year') {
      await user.choose('Provider', 'Fastmail');
      await until(() => window.run('return document.querySelector("dialog fieldset input").value === "imap.fastmail.com"'), 'the server');
      await user.choose('Provider', 'Other');
      await view('recipe-top', 'A mail folder named Archive');
    }
    for (const [part, given] of Object.entries(parts)) {
      if (typeof given === 'string') await user.choose(`What to use as ${part}`, given);
      else await fillPart(window, part, given);
    }
    if (parts.phone?.['Listen on']) {
      await user.press('Generate Token');
      token = await window.run('return document.activeElement.value');
    }
    const typed = await window.run('return [...document.querySelectorAll("dialog :is(input, textarea)")].map((input) => input.value)');
    assert.deepEqual(typed.filter((text) => /^https?:\/\/(?!127\.0\.0\.1:)/.test(text)), [], 'tests stay on loopback');
    await view(`recipe-${title.split(' ', 3).join('-')}`, 'What you need');
    await user.press('Test and start');
    await window.shows(/It is set up|Start anyway/);
    assert.match(await window.text(), /It is set up/);
    if (parts.bot?.['Bot token']) {
      const hasSynced = ({ name, last_success }) => name === 'bot' && last_success;
      await until(async () => (await home.json('status')).components.some(hasSynced), 'the first check', { every: 300 });
      bot.write({ text: 'Who am I?' });
      await view('own-id', /Write to it now[^]*Rejected/);
      await user.press('Allow 42');
      await window.shows(/It is set up.\s+bot\s+Running\s+Allowed now/);
    }
    await user.press('Done');
    await user.sheetsClosed();
  }

  await user.go('Rules');
  for (const [title, parts] of Object.entries(all)) await setUp(title, parts);

  await t.test('the example program answers, and a second use of the bot shares its token', async () => {
    bot.write({ text: 'Why?' });
    await until(() => bot.posts.some(({ text }) => text.startsWith('You asked: Why?')), 'the answer');
    await setUp('Ask an agent about a photo', { bot: 'Use my bot', answer: { more: { 'API address': bot.url } } });
    assert.deepEqual(home.read('waybill.toml').match(/"\w+\.(bot|answer)[^"]*\.token[^"]*"/g), Array(3).fill('"sources.bot.token"'));
  });

  const written = home.read('waybill.toml');
  assert.deepEqual((await home.json('check')).warnings, []);
  assert.ok(![TOKEN, token, mail.password, '/topic', '/heartbeat'].some((secret) => written.includes(secret)), written);
  assert.match(written, /^alerts = \["phone-2"\]/m);
  const isReady = ({ kind, state, last_success }) => state === 'running' && (kind !== 'source' || last_success);
  const unready = async () => (await home.json('status')).components.filter((each) => !isReady(each));
  await until(async () => (await unready()).length === 0, async () => JSON.stringify(await unready()), { every: 500 });

  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  assert.equal((await fetch(`http://${listen}/phone`, { method: 'POST', headers, body: '{"text": "backup"}' })).status, 202);
  await mail.deliver({ from: 'me@example.org', subject: 'TODO: Call Sam' });
  await mail.deliver({ from: 'billing@example.com', attachments: [{ name: 'invoice.pdf', content: '%PDF' }] });
  await until(() => home.lines('runs').length === 1, async () => (await home.run('status')).stdout + (await home.run('items', '--limit', '4')).stdout);
  await until(() => web.requests.some(({ path, json }) => path === '/tasks' && json?.content === 'Call Sam'), 'the task');
  await until(() => readdirSync(desktop.path('Invoices'), { recursive: true }).some((name) => name.endsWith('invoice.pdf')), 'the invoice');
  await until(() => web.requests.some(({ path }) => path === '/heartbeat'), 'the heartbeat');
});

test('what recipes have made is broken, and repaired by keyboard alone', async (t) => {
  const [bot, old, web] = await Promise.all([mockBot(t), mockHttp(t), mockHttp(t)]);
  const serve = ({ path }) => (path === '/calendar' ? { body: calendarOf() } : { json: { id: '1', event: 'message', success: true } });
  [old.reply, web.reply] = [serve, serve];
  const { home, window, user, view, tabTo, activate, retype } = await openForms(t, undefined, { keyring: true });
  const telegram = { more: { 'API address': bot.url } };
  const NEW_TOKEN = '123456:second-secret-token';
  home.write('program', '#!/bin/sh\necho Thank you\n', { mode: 0o755 });

  async function setUp(title, parts) {
    await user.go('Rules');
    await user.press('Recipes');
    await user.open(title);
    for (const [part, given] of Object.entries(parts)) await fillPart(window, part, given);
    await user.press('Test and start');
    await window.shows('It is set up');
    await user.press('Done');
    await user.sheetsClosed();
  }
  await setUp('Ask an agent about a photo', {
    bot: { ...telegram, 'Bot token': TOKEN, 'Allowed senders': '42' },
    agent: { Program: { option: 'false' }, 'Program and arguments': home.path('program') },
    answer: telegram,
  });
  await setUp('Be reminded of meetings', { meetings: { Address: `${old.url}/calendar` }, phone: { 'Topic address': `${old.url}/topic` } });
  await user.go('Status');

  /** Opens the first problem, which must be about `name`, and there its settings. */
  async function openSettings(name) {
    await window.find(`(//article)[1][contains(., "Affects ${name}")]`);
    await activate('Fix');
    await window.shows('Fix the cause');
    if ((await window.all('dialog form')).length === 0) await activate('Change the settings');
    await view(`broken-${name}`, 'Save and check');
  }
  async function finish({ retry } = {}) {
    await activate('Save and check');
    await window.shows('The check passed');
    if (retry) await activate('Retry 1 message');
    await window.shows('This problem is over');
    await activate('Done');
    await user.sheetsClosed();
  }

  renameSync(home.path('program'), home.path('moved'));
  bot.write({ text: 'One' });
  await openSettings('agent');
  await retype('Program and arguments', home.path('nowhere'));
  await activate('Save and check');
  await window.shows('nowhere cannot be started (there is no such file)');
  await activate('Change the settings');
  await retype('Program and arguments', home.path('moved'));
  await finish({ retry: true });
  await until(() => bot.posts.length === 1, 'the first answer');

  bot.revoked.add(TOKEN);
  bot.write({ text: 'Two' });
  await openSettings('bot');
  await retype('Bot token', NEW_TOKEN);
  await finish();
  await openSettings('answer');
  await tabTo('Where Bot token comes from');
  await window.press(...Array(4).fill(keys.down));
  await window.find('[placeholder^="Shared with bot"]');
  await finish({ retry: true });
  assert.deepEqual(bot.posts.map(({ reply_parameters }) => reply_parameters.message_id), [100, 101]);

  old.close();
  await home.ok('recheck');
  await openSettings('meetings');
  await retype('Address', `${web.url}/calendar`);
  await finish();
  home.append('outbox.jsonl', { to: 'phone', text: 'Three' });
  await openSettings('phone');
  await retype('Topic address', `${web.url}/topic`);
  await activate('Save and check');
  await until(() => web.requests.some(({ body }) => body.includes('Three')), () => window.text());
  await window.shows(/All automations are running[^]*This problem is over/);

  assert.equal(web.requests.filter(({ body }) => body.includes('Three')).length, 1);
  assert.deepEqual((await home.json('jobs')).map(({ state }) => state), Array(5).fill('delivered'));
  assert.doesNotMatch(home.read('waybill.toml') + (await window.text()), /secret-token|\/topic|\/calendar/);
});

test('a recipe that cannot be saved whole leaves the file as it was', async (t) => {
  const web = await mockHttp(t, { status: 404, body: 'No such page' });
  const { home, window, user } = await openApp(t);
  await user.open('Be reminded of meetings');
  const before = home.read('waybill.toml');
  await user.fill('Address', `${web.url}/calendar`);
  await user.fill('Topic address', `${web.url}/topic`);
  await user.fill('Remind before', 'soon');
  await user.press('Test and start');
  await window.find('//input[@aria-invalid="true"][@id = //label[. = "Remind before"]/@for]');
  await user.fill('Remind before', `5m${keys.enter}`);
  await user.press('Start anyway');
  await window.shows('unencrypted');
  await window.press(keys.escape);
  await user.press('Keep editing');
  assert.equal(home.read('waybill.toml'), before);

  await user.press('Keep it in the file');
  await window.shows(/It is set up[^]*404/);
  assert.match(home.read('waybill.toml'), /before = "5m"[^]*name = "Meetings"/);
});
