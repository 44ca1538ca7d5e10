import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { mockHttp, until } from '../support/index.js';
import { keysOfTable, openForms } from './window-forms.js';
import { feed, file, outbox } from './window-support.js';

test('a form says what is wrong where it is wrong, and a destination is renamed and removed with all its uses', async (t) => {
  const [hook, site] = await Promise.all([mockHttp(t), mockHttp(t, { status: 503, body: 'Down' })]);
  const { home, window, user, view, errorAt } = await openForms(t, outbox('relay') + file('log'), { keyring: true });
  const written = home.read('waybill.toml');

  await user.go('Sources');
  await user.press('Add source');
  await user.open('IMAP');
  for (const [label, text] of [['Server', '127.0.0.1'], ['User name', 'pat'], ['Password', 'sesame']]) await user.fill(label, text);
  await user.press('Show Password');
  await window.find('//input[@type="text"][@id = //label[. = "Password"]/@for]');
  await user.open('More settings');
  await user.fill('Port', '0');
  await user.press('Add');
  assert.equal(await errorAt('Port'), 'Must be a whole number from 1 to 65535.');
  await view('mistake', 'Must be');
  await window.press(keys.escape);
  await view('discard', 'Discard your changes?');
  await window.press(keys.escape);
  await user.press('Back');

  await user.open('feed');
  await user.fill('Address', site.url);
  await user.press('Test');
  await view('test-failed', /503[^]*Add anyway/);
  assert.doesNotMatch(await window.text(), /Waybill (keeps|tries)/);
  site.reply = feed(['First']);
  await user.press('Test');
  await view('test-passed', 'Not checked: That the site still adds to it.');
  await window.press(keys.escape);
  await user.press('Discard');
  await user.sheetsClosed();

  await user.go('Destinations');
  await user.press('Add destination');
  await user.open('Posts each message');
  await user.fill('Address', 'hooks.example/no scheme');
  await user.press('Add');
  assert.match(await errorAt('Address'), /http/);
  assert.equal(home.read('waybill.toml'), written);
  await user.fill('Address', hook.url);
  await user.open('More settings');
  await user.press('Add to Headers');
  await user.fill('Headers: name', 'X-Key');
  await user.fill('Headers: value', 'first secret');
  await user.press('Add');
  await user.sheetsClosed();

  const uses = '\n[[rules]]\nname = "All"\nfrom = "relay"\nto = "webhook"\n\n[agents.coder]\nsend = ["webhook"]\n';
  home.configure(`alerts = ["webhook"]\n${home.read('waybill.toml')}${uses}`);
  await window.shows('in 1 rule');
  await user.open('webhook');
  await user.fill('Name', 'team');
  await user.fill('Headers: name', 'X-Old');
  await user.press('Add to Headers');
  await window.type('(//input[@aria-label="Headers: name"])[2]', 'X-Key');
  await window.type('(//input[@aria-label="Headers: value"])[2]', 'second secret');
  await view('headers', 'Signing secret');
  await user.press('Save');
  await user.sheetsClosed();
  await home.ok('send', '--to', 'team', 'Hello');
  assert.deepEqual([hook.requests[0].headers['x-old'], hook.requests[0].headers['x-key']], ['first secret', 'second secret']);

  await user.open('team');
  await user.press('Remove…');
  await view('removal', /“All” cannot work[^]*alerts will go to nothing[^]*“coder”/);
  await user.choose('Use instead', 'log');
  await user.press('Remove');
  await user.sheetsClosed();
  assert.equal(home.read('waybill.toml'), `alerts = ["log"]\n${written}${uses.replaceAll('webhook', 'log')}`);
  for (const entry of ['url', 'headers.X-Key', 'headers.X-Key.2']) {
    const { error } = await window.invoke('request', { request: { type: 'remove_secret', name: `destinations.webhook.${entry}` } });
    assert.match(error.message, /has no secret/);
  }
});

test('imported feeds are searched, tagged and put in a rule together, and General sets up the rest', async (t) => {
  const site = await mockHttp(t, ({ path }) => (path === '/0' ? { status: 404, body: 'Gone' } : feed(['First'])));
  const [phone, pings] = await Promise.all([mockHttp(t), mockHttp(t)]);
  const config = `${file('log')}[destinations.phone]\ntype = "webhook"\nurl = "${phone.url}"\n`;
  const { desktop, home, window, user, view, errorAt, tabTo, pick } = await openForms(t, config, { keyring: true });
  const outline = (n) => `<outline text="Blog ${n}" xmlUrl="${site.url}/${n}"/>`;
  const outlines = Array.from({ length: 12 }, (_, n) => outline(n)).join('');
  writeFileSync(desktop.path('feeds.opml'), `<opml><body><outline text="News">${outlines}</outline></body></opml>`);

  await user.go('Sources');
  await user.open('Import feeds');
  await user.fill('OPML file', '~/missing.opml');
  await user.press('Import');
  await window.shows(desktop.path('missing.opml'));
  await pick('OPML file', desktop.path('feeds.opml'));
  await until(() => window.run('return document.querySelector("details input").value.endsWith("/feeds.opml")'), 'the chosen path');
  await user.press('Import');
  await view('import', 'Added 12 feeds');
  await user.press('Make a rule for them…');
  await view('rule-for-import', 'From sources tagged news');
  await tabTo('Name');
  await window.press(...'News');
  await tabTo('log');
  await window.press(keys.space, keys.enter);
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /name = "News"\nfrom = "tag:news"\nto = "log"\nlimit = "120\/1h"/);
  await user.open('Import feeds');

  await user.open('blog-0');
  await view('failed-source', /blog-0: [^]*404[^]*Name/);
  await user.press('Open this problem…');
  await window.find('(//dialog)[2]//button[contains(., "Dismiss") or contains(., "aside")]');
  await user.press('Close');
  await window.press(keys.escape);
  await user.sheetsClosed();

  await user.fill('Search sources', 'blog-1');
  await user.tick('Select all 3');
  await user.press('Tags…');
  await user.fill('Tag', 'ones');
  await view('tags', 'Take off news');
  await user.press('Add');
  await user.sheetsClosed();
  await user.press('Switch off');
  await view('list', /Switch on[^]*blog-11/);
  assert.equal(home.read('waybill.toml').match(/tags = \["news", "ones"\]\nenabled = false/g).length, 3);
  await user.press('Remove…');
  await user.press('Remove');
  await user.sheetsClosed();
  assert.equal(home.read('waybill.toml').match(/\[sources\./g).length, 9);

  await user.go('General');
  await user.press('Set up: Alerts to your phone');
  await user.tick('phone');
  await user.press('Send a test alert');
  await view('alerts', 'phone took the test');
  assert.match(phone.requests[0].body, /This is a test/);
  await user.press('Save');
  await user.sheetsClosed();

  await user.press('Set up: Heartbeat');
  await user.fill('Address', pings.url);
  await user.fill('Send every', 'often');
  await user.press('Save');
  assert.match(await errorAt('Send every'), /not a duration/);
  await view('heartbeat', 'Healthchecks');
  await user.fill('Send every', '10m');
  await user.press('Save');
  await user.sheetsClosed();

  await user.press('Change: History and country');
  await user.fill('Keep content for', '90d');
  await user.fill('Country', 'Narnia');
  await user.press('Save');
  assert.match(await errorAt('Country'), /not a country code/);
  await view('country', 'Two letters');
  await user.fill('Country', 'GB');
  await user.press('Save');
  await user.sheetsClosed();

  await user.press('Add: AI agents');
  await user.fill('Name', 'coder');
  await user.tick('phone');
  await user.tick('All tagged news');
  await view('agent', 'May read');
  await user.press('Save');
  await view('connect', 'Lines to paste');
  assert.match(await window.run('return document.querySelector("dialog textarea").value'), /WAYBILL_HOME=.* -- .*waybill mcp coder$/);
  await user.press('Copy');
  await window.shows('Copied');
  await window.press(keys.escape);

  await user.press('Change coder');
  await user.press('Take away its access…');
  await view('take-away', 'can no longer send');
  await user.press('Cancel');
  await user.fill('Name', 'writer');
  await user.press('Save');
  await window.shows('Connect writer');
  await window.press(keys.escape);

  await user.fill('Backup folder', '~/copy');
  await user.press('Back up');
  await window.shows('The copy is in');
  assert.ok(existsSync(desktop.path('copy/items.db')));
  await window.run('document.querySelector("main").scrollTop = 0');
  await view('general', 'Sends to phone, after your approval');
  const saved = home.read('waybill.toml');
  assert.match(saved, /^alerts = \["phone"\]\nheartbeat = \{ url = \{ keyring = "heartbeat" \}, every = "10m" \}\nretention = "90d"\nregion = "GB"\n\n/);
  assert.match(saved, /\[agents.writer\]\napprove = true\nlimit = "20\/1h"\nsend = \["phone"\]\nread = \["tag:news"\]\n/);
  assert.doesNotMatch(saved, /coder/);

  // The window has now written every key that the file takes at its top, for the heartbeat and for an agent.
  for (const table of ['', '[heartbeat]', '[agents.any]']) {
    for (const key of await keysOfTable(t, table)) assert.match(saved, new RegExp(`\\b${key}( = |\\.|\\]\\])`), `General cannot set ${key}`);
  }
});

test('a sender who is removed and allowed again gets back the messages that were queued', async (t) => {
  const hook = await mockHttp(t, { status: 403, body: 'No' });
  const config = `${outbox('relay', 'allow = ["a@example.org", "b@example.org"]')}[destinations.hook]\ntype = "webhook"\nurl = "${hook.url}"\n`;
  const { home, window, user, view } = await openForms(t, config);
  const line = (who, text) => ({ from: `${who}@example.org`, to: 'hook', text });
  home.append('relay.jsonl', [line('b', 'Blocker'), line('a', 'Queued'), line('c', 'Stranger')]);
  await until(async () => (await home.json('dead')).length > 0, 'the refusal');

  await user.go('Allowlists');
  await user.fill('Senders to allow', 'example.com');
  await user.press('Add');
  await window.shows('write "@example.com"');
  await user.press('Remove a@example.org');
  await user.press('Remove');
  await user.sheetsClosed();
  hook.reply = { status: 200 };
  await home.ok('retry', '--all');

  await user.press('Allow a@example.org');
  await view('allowlist', /Rejected\s+c@example.org[^]*Allowed now[^]*a@example.org/);
  await user.go('Sources');
  await user.open('relay');
  await user.press('Allow c@example.org');
  await user.press('Replay all of these');
  const texts = () => hook.requests.map(({ body }) => JSON.parse(body).text).filter((text) => text !== 'Blocker');
  await until(() => texts().length === 2, 'the replay');
  assert.deepEqual(texts(), ['Queued', 'Stranger']);

  // The form was opened before the list changed, and does not put the old one back.
  await user.tick('Enabled');
  await user.fill('Senders to allow', 'd@example.org');
  await user.press('Save');
  await view('unadded-sender', 'Press Add beside the senders');
  await user.fill('Senders to allow', ' ');
  await user.press('Save');
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /allow = \["b@example.org", "a@example.org", "c@example.org"\]\nenabled = false/);
});

test('a form keeps, writes and lifts a list that allows nothing, and outlasts an invalid file', async (t) => {
  const { home, window, user, view } = await openForms(t, file('log') + outbox('relay', 'to = []\nallow = []'));
  const LIMIT = 'Destinations that lines may name';
  async function saves(edit, expected) {
    await user.open('relay');
    await edit();
    await user.press('Save');
    await user.sheetsClosed();
    assert.deepEqual(home.read('waybill.toml').match(/^(to|allow) = .*/gm).sort(), expected);
  }
  const none = ['allow = []', 'to = []'];

  await user.go('Sources');
  await saves(() => user.fill('Check every', '1m'), none);
  await saves(() => user.fill('Only these', 'log'), ['allow = []', 'to = ["log"]']);
  await saves(async () => {
    await user.fill('Only these', ' ');
    await view('no-destination', 'none is allowed');
  }, none);
  await saves(() => user.choose(LIMIT, 'All'), ['allow = []']);
  await saves(() => user.choose(LIMIT, 'Only some, or none'), none);
  await user.tick('Select all');
  await user.press('Switch off');
  await window.shows('Switched off');

  await saves(async () => {
    await user.fill('Check every', '2m');
    home.configure(`${home.read('waybill.toml')}\ncolour =`);
    await window.find('//dialog//button[. = "Fix…"]');
    await view('file-mistake', 'The configuration file has a mistake');
    for (const label of ['Save', 'Fix…', 'Go back to the last good one…', 'Go back', 'Done']) await user.press(label);
    await window.shows('Nothing was saved');
  }, none);
  assert.match(home.read('waybill.toml'), /every = "2m"/);
});

test('texts of several lines, repeated fields and a chosen program are edited without loss', async (t) => {
  const api = await mockHttp(t);
  const script = '[destinations.script]\ntype = "command"\nrun = ["false", "-c", "cat >/dev/null\\nprintenv NOTE KEY > seen"]\n';
  const form = `[destinations.api]\ntype = "http"\nurl = "${api.url}"\nform = { tag = ["a", "b"], note = "one\\ntwo" }\n`;
  const { home, window, user, view, pick } = await openForms(t, script + form, { keyring: true });
  const row = (label, number) => `(//*[@aria-label="${label}"])[${number}]`;
  const paste = (text) => {
    const { document, DataTransfer, ClipboardEvent } = globalThis;
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    document.activeElement.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  };

  await user.go('Destinations');
  await user.open('script');
  await pick('a program', '/bin/sh');
  await user.open('More settings');
  await user.press('Add to Environment');
  await window.press(...'NOTE', keys.tab);
  await window.run(paste, 'a line\n');
  await user.press('Add to Environment');
  await window.press(...'KEY');
  await window.click(row('Make it a secret: Environment: value', 2));
  await window.click('input[type=password]');
  await window.run(paste, 'first sesame\nsecond sesame');
  await window.find('textarea.masked:focus');
  await view('command', 'Add an argument');
  await user.press('Save');
  await user.sheetsClosed();
  await home.ok('send', '--to', 'script', 'Hello');
  assert.deepEqual(home.lines('seen'), ['a line', 'first sesame', 'second sesame']);

  await user.open('api');
  await window.click(row('Form: value', 3));
  await window.press(keys.enter, ...'three');
  await window.click(row('Make it a secret: Form: value', 2));
  await user.press('Add to Form');
  await window.press(...'tag', keys.tab, 'c');
  await view('repeated', 'Add to Form');
  await window.press(keys.enter);
  await user.sheetsClosed();
  await home.ok('send', '--to', 'api', 'Hello');
  const sent = new URLSearchParams(api.requests[0].body);
  assert.deepEqual([sent.getAll('tag'), sent.get('note')], [['a', 'b', 'c'], 'one\ntwo\nthree']);
  assert.match(home.read('waybill.toml'), /tag = \["a", \{ keyring = [^}]*\}, "c"\]/);
  assert.doesNotMatch(home.read('waybill.toml'), /sesame/);
});
