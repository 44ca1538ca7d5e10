// Rules with steps, branches and holds, as the tray, a notification and the window show them.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { mockHttp, until } from '../support/index.js';
import { accessibilityFaults, file, openApp, outbox } from './window-support.js';

/** A step that answers with the first word of its text, in lower case. */
const LABEL = `
[destinations.label]
type = "command"
run = ["node", "-e", "console.log(JSON.parse(fs.readFileSync(0)).text.split(' ')[0].toLowerCase())"]
`;

const TRIAGE = `
[[rules]]
name = "Triage"
from = "tag:work"
via = ["label"]
title = "From {{ sender }}"
html = "<b id='planted'>{{ text }}</b>"
dedupe = "{{ text }}"
limit = "20/1h"
stop = true

# Wakes me up
[[rules.then]]
when = "result == 'urgent'"
to = "phone"
text = "{{ text }}"

[[rules.then]]
when = "result == 'receipt'"
to = "accountant"
text = "Please book: {{ text }}"
approve = true
`;

const INBOX = outbox('inbox', 'tags = ["work"]\ndeny = ["@spam.example.com"]');
const CONFIG = INBOX + file('phone') + file('accountant') + LABEL + TRIAGE;

const line = (text) => ({ from: 'desk@example.org', text });

/** Opens an item from the history, and closes it after `look`. */
async function inItem({ window, user }, rowText, look) {
  await user.go('History');
  await window.click(`//*[@role="option"][contains(., "${rowText}")]`);
  await look();
  await window.press(keys.escape);
  await user.sheetsClosed();
}

test('a message that waits for approval is in the tray, a notification and the window, where it is edited and approved', async (t) => {
  const app = await openApp(t, CONFIG);
  const { desktop, home, window, user } = app;
  const { tray, notifications } = desktop;
  await tray.shows(/All automations are running/);
  const fine = tray.icon;

  home.append('inbox.jsonl', line('Receipt for paper'), line('Receipt for ink'));
  await tray.shows(/^2 messages.*Review 2 messages of Triage…/);
  await notifications.appear();
  assert.notEqual(tray.icon, fine);
  assert.deepEqual(tray.labels.filter((label) => /^(Approve|Retry|Send)/.test(label)), []);
  await window.shows('2 messages of Triage wait');
  assert.doesNotMatch(tray.text + (await window.text()), /waybill approve/);
  await window.screenshot('hold-status');

  await notifications.press('Open');
  await window.shows(/Came in\sfrom inbox[^]*desk@example.org[^]*Will be sent\s+Title: From desk@example.org\s+Please book: Receipt for paper[^]*Receipt for ink/);
  assert.deepEqual(await accessibilityFaults(window), []);
  await window.screenshot('hold-list');
  assert.deepEqual(home.lines('accountant.txt'), []);

  await user.press('Edit…');
  await user.fill('Text to send', ' ');
  await user.press('Approve this text');
  await window.shows('Type a text to send');
  await user.fill('Text to send', 'Paper, as agreed');
  await window.screenshot('hold-edit');
  await user.press('Approve this text');
  await window.shows('1 message of Triage waits');
  await until(async () => !(await window.text()).includes('for paper'), 'the row to go');
  await user.press('Approve');
  await window.shows('This problem is over');
  await user.press('Done');
  assert.deepEqual(home.lines('accountant.txt'), ['Paper, as agreed', 'Please book: Receipt for ink']);
  await until(() => tray.icon === fine, () => tray.text);

  assert.equal((await notifications.history()).length, 1, 'one notification for the burst');
  home.append('inbox.jsonl', line('Receipt for stamps'));
  await notifications.appear();
  await tray.click(/^Review 1 message of Triage…$/);
  await window.shows(/Please book: Receipt for stamps/);
  await user.press('Close');
  const shown = await notifications.history();
  assert.deepEqual(shown.map(({ body }) => body.endsWith('sends. Read what waits, then approve or dismiss it.')), [true, true]);

  await user.go('History');
  await user.choose('State', 'On hold');
  await until(async () => (await window.all('[role=option]')).length === 1, () => window.text());
  await inItem(app, 'On hold for approval', async () => {
    await window.shows(/Step label: answered[^]*Answer: receipt[^]*on hold for approval[^]*branch 2[^]*From desk@/);
    await user.open('HTML source');
    await window.shows("<b id='planted'>Receipt for stamps</b>");
    assert.deepEqual(await window.all('#planted'), []);
    assert.deepEqual(await accessibilityFaults(window), []);
    await window.screenshot('hold-item');

    await user.press('Dismiss');
    await window.shows('To accountant: dismissed');
    await user.press('Retry');
    await window.shows('To accountant: on hold for approval');
  });
  assert.equal(home.lines('accountant.txt').length, 2);
});

test('the history says why nothing was sent', async (t) => {
  const rules = `
[[rules]]
name = "Alarms"
from = "inbox"
when = "sender is contains('desk') and text is contains('fire')"
to = "phone"
${TRIAGE}
[[rules]]
name = "The rest"
from = "inbox"
to = "phone"
`;
  const app = await openApp(t, CONFIG.replace(TRIAGE, rules));
  const { home, window, user } = app;
  home.append('inbox.jsonl', line('Urgent call'), line('Lunch at noon'), line('Urgent call'));
  await user.go('History');
  await window.shows(/No rule took it[^]*Nothing to send[^]*Delivered/);
  await window.screenshot('steps-history');

  await inItem(app, 'Nothing to send', async () => {
    await window.shows(/does not hold: text contains “fire”[^]*“The rest” was not tried[^]*Answer: lunch[^]*branch/);
    await window.screenshot('steps-no-branch');
  });
  await inItem(app, 'No rule took it', async () => {
    await window.shows('“Triage” skipped it as a duplicate');
    await window.screenshot('steps-duplicate');
    await user.press('Show the earlier item');
    await window.shows('To phone: delivered');
    await user.press('Close');
  });
  assert.deepEqual(home.lines('phone.txt'), ['Urgent call']);
});

test('a limit and quiet hours are told apart, and a dismissed message can be retried', async (t) => {
  const hook = await mockHttp(t);
  hook.script.push({ status: 400, body: 'Bad message' });
  const clock = (hours) => new Date(Date.now() + hours * 3600_000).toTimeString().slice(0, 5);
  const config = `${outbox('inbox')}${file('phone')}quiet = "${clock(-1)}-${clock(2)}"
[destinations.hook]
type = "webhook"
url = "${hook.url}"

[[rules]]
name = "Alarms"
from = "inbox"
to = "phone"
limit = "1/1h"
`;
  const app = await openApp(t, config);
  const { desktop, home, window, user } = app;
  home.append('inbox.jsonl', line('First alarm'), line('Second alarm'));
  await desktop.tray.shows(/Review 1 message of Alarms…/);
  await window.shows('held by its limit');
  await window.screenshot('limit-status');
  await user.go('History');
  await window.shows(/Second alarm[^]*On hold over the limit[^]*First alarm[^]*On hold for quiet hours/);
  await inItem(app, 'First alarm', () => window.shows('when the quiet hours of phone end, in 1 hour'));
  await user.go('General');
  await user.press('Check now');
  await window.shows('2 on hold');

  assert.equal((await home.run('send', '--to', 'hook', 'Try me')).code, 1);
  await inItem(app, 'Try me', async () => {
    await user.press('Dismiss');
    await window.shows('To hook: dismissed');
    await user.press('Retry');
    await window.shows('To hook: delivered');
  });
  assert.deepEqual(hook.requests.map(({ json }) => json.text), ['Try me', 'Try me']);
});

test('the forms show the newer keys, and keep them when they save', async (t) => {
  const tidy = '[destinations.tidy]\ntype = "command"\nrun = ["cat"]\nquiet = "03:00-03:01"\nparallel = 4\n';
  const config = CONFIG.replace(LABEL, LABEL + tidy).replace('via = ["label"]', 'via = ["label", "tidy"]\nenabled = false');
  const { home, window, user } = await openApp(t, config);
  home.append('inbox.jsonl', line('Receipt for paper'), { from: 'offers@spam.example.com', text: 'Ten percent off' });

  await user.go('Rules');
  await window.shows(/sources tagged work through label then tidy to phone or accountant[^]*Off/);
  await window.screenshot('branches-rules');
  await user.open('Triage');
  await window.shows(/1\. label[^]*2\. tidy[^]*Branch 2/);
  await window.shows(/If it were on[^]*Step label[^]*To accountant, branch 2, only if result == 'receipt'/);
  assert.deepEqual(await window.all('#planted'), []);
  assert.deepEqual(await accessibilityFaults(window), []);
  await window.screenshot('branches-rule');
  await window.run('document.querySelector("dialog .body").scrollBy(0, 1e4)');
  await window.screenshot('branches-preview');
  await user.fill('Name', 'Sorting');
  await user.press('Save');
  await user.sheetsClosed();
  let expected = config.replace('"Triage"', '"Sorting"');
  assert.equal(home.read('waybill.toml'), expected);

  for (const [page, name, field, old, next] of [
    ['Sources', 'inbox', 'File', 'inbox.jsonl', 'other.jsonl'],
    ['Destinations', 'tidy', 'Program and arguments', '"cat"', '"tac"'],
  ]) {
    await user.go(page);
    await window.shows('in 1 rule');
    await user.open(name);
    await user.fill(field, next.replaceAll('"', ''));
    await window.screenshot(`keys-${name}`);
    await user.press('Save');
    await user.sheetsClosed();
    expected = expected.replace(old, next);
    assert.equal(home.read('waybill.toml'), expected);
  }

  await user.go('Allowlists');
  await window.shows(/Everyone is allowed who is not denied[^]*says: @spam.example.com/);
  await window.screenshot('keys-deny');
  await user.go('History');
  await user.open('Ten percent off');
  await window.shows(/“Denied senders” list[^]*Replay/);
  assert.doesNotMatch(await window.text(), /Allow the sender/);
});

test('the window reads again only what has changed', async (t) => {
  const site = await mockHttp(t, { headers: { 'content-type': 'application/rss+xml' }, body: '<rss version="2.0"><channel/></rss>' });
  const config = `${outbox('inbox')}${file('log')}[sources.blog]\ntype = "feed"\nurl = "${site.url}"\nevery = "1s"\n`;
  const { home, window, user } = await openApp(t, config);
  await user.go('History');
  await window.shows('No items yet');
  // Each request to the app is a fetch.
  await window.run(() => {
    const { fetch } = globalThis;
    globalThis.asked = [];
    globalThis.fetch = (url, options) => {
      if (url.endsWith('/request')) globalThis.asked.push(JSON.parse(options.body).request.type);
      return fetch(url, options);
    };
  });
  /** The kinds of request that the page makes from the start of `act` until the feed was polled twice more. */
  async function askedDuring(act) {
    await window.run('asked.length = 0');
    await act?.();
    const polls = site.requests.length;
    await until(() => site.requests.length > polls + 2, 'further polls');
    return [...new Set(await window.run('return asked'))].sort();
  }

  await askedDuring();
  assert.deepEqual(await askedDuring(), ['status']);
  const deliver = () => {
    home.append('inbox.jsonl', { to: 'log', text: 'Hello' });
    return window.shows('Delivered');
  };
  assert.deepEqual(await askedDuring(deliver), ['items', 'status']);
  const edit = () => {
    home.configure(config + outbox('second'));
    return window.find('//option[. = "second"]');
  };
  assert.deepEqual(await askedDuring(edit), ['configuration', 'items', 'status']);
});
