import assert from 'node:assert/strict';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { createHome, until } from '../support/index.js';
import { keysOfTable, openForms } from './window-forms.js';
import { file, openApp, outbox } from './window-support.js';

const LABEL = '[destinations.label]\ntype = "command"\nrun = ["echo", "urgent"]\n';
const FIRST = '# Keeps everything\n[[rules]]\nname = "Journal"\nfrom = "inbox"\nto = "log"\n';

test('a rule with every key is made, switched off, moved and renamed in the window', async (t) => {
  const many = Array.from({ length: 100 }, (_, index) => outbox(`feed${index}`, 'tags = ["news"]\nenabled = false')).join('');
  const parts = `${outbox('inbox')}${many}${LABEL}${file('log')}${file('phone')}\n`;
  const { home, window, user, view } = await openForms(t, parts + FIRST);
  home.append('inbox.jsonl', { title: 'Invoice 41', text: 'Please pay' });
  const inBranch = (number, path) => `//fieldset[@aria-label="Branch ${number}"]${path}`;
  const isWrong = (label) => until(() => window.run('const it = document.activeElement; return it.getAttribute("aria-invalid") === "true" && (it.labels[0]?.innerText ?? it.getAttribute("aria-label"))').then((found) => found === label), `a mistake at ${label}`);

  await user.go('Rules');
  await user.press('Add rule');
  await user.fill('Name', 'Triage');
  await user.fill('Search From', 'feed');
  await user.press('Select all 100');
  await window.shows('feed0, feed1, feed2 and 97 more');
  await user.press('Clear all 100');
  await user.fill('Search From', 'n');
  await user.tick('All tagged news');
  await user.tick('inbox');
  await user.tick('log');
  await user.press('Add a condition');
  await user.press('Save');
  await isWrong('Value');
  await user.fill('Value', 'invoice');

  await user.choose('Digest', 'One message a day');
  await user.press('Insert into Message');
  await user.open('Invoice 41');
  await user.press('Save');
  await isWrong('Message');
  await view('digest', 'would go without its items');
  await user.choose('Digest', 'None: send each item at once');
  await window.shows(/1 would match[^]*To log\s+Invoice 41/);
  assert.equal(home.read('waybill.toml'), parts + FIRST);

  await user.open('Title, HTML and files');
  await user.fill('Title', 'From {{ sender }}');
  await user.fill('HTML', '<b>{{ title }}</b>');
  await user.choose('Files', 'All of the item’s files');
  await user.tick('Wait for my approval');
  await user.open('More settings');
  await user.fill('Skip repeats of', '{{ title }}');
  await user.fill('Group for repeats', 'bills');
  await user.tick('Keep its items');
  await user.fill('Time zone', 'Europe/Berlin');
  await user.press('Run label');
  await user.press('Add a branch');
  await window.click(inBranch(1, '//button[. = "Add a condition"]'));
  await window.type(inBranch(1, '//input[@aria-label="Value"]'), 'urgent');
  await window.click(inBranch(1, '//label[contains(., "phone")]/input'));
  await window.click(inBranch(1, '/details/summary'));
  await window.type(inBranch(1, '//textarea'), 'Now: {{ titel }}');
  await user.choose('Approval', 'Send without asking');
  await window.click(inBranch(1, '//details//details/summary'));
  for (const label of ['Title', 'HTML']) await window.type(inBranch(1, `//*[@id = //label[. = "${label}"]/@for]`), 'Now');
  await window.click(inBranch(1, '//option[@value="none"]'));
  await user.press('Save');
  await window.find(inBranch(1, '//textarea[@aria-invalid="true"]'));
  await view('branch', 'is not a field');
  await window.type(inBranch(1, '//textarea'), 'Now: {{ title }}');
  await user.press('Save');
  await user.sheetsClosed();

  const { reply } = await window.invoke('request', { request: { type: 'configuration' } });
  assert.deepEqual(JSON.parse(JSON.stringify(reply.rule_definitions[1], (_, value) => value ?? undefined)), {
    name: 'Triage',
    from: ['tag:news', 'inbox'],
    when: 'title is contains("invoice")',
    via: ['label'],
    to: [],
    then: [{ when: 'result | lower == "urgent"', to: ['phone'], text: 'Now: {{ title }}', title: 'Now', html: 'Now', attach: false, approve: false }, { to: ['log'] }],
    text: '{{ title }}',
    title: 'From {{ sender }}',
    html: '<b>{{ title }}</b>',
    attach: true,
    approve: true,
    limit: '100/1h',
    dedupe: '{{ title }}',
    dedupe_group: 'bills',
    stop: true,
    timezone: 'Europe/Berlin',
  });

  // The digest and the switch are set further on.
  const setKeys = (table) => Object.keys(table).filter((key) => table[key] !== null);
  assert.deepEqual([...setKeys(reply.rule_definitions[1]), 'digest', 'enabled'].sort(), await keysOfTable(t, FIRST));
  assert.deepEqual(setKeys(reply.rule_definitions[1].then[0]).sort(), await keysOfTable(t, `${FIRST}[[rules.then]]`));

  const second = home.read('waybill.toml').slice(`${parts}${FIRST}\n`.length);
  await user.press('Move Triage up');
  await until(() => home.read('waybill.toml') === `${parts}${second}\n${FIRST}`, () => home.read('waybill.toml').slice(parts.length));
  await until(() => window.run('return document.activeElement.matches("li:first-child .up")'), 'the focus to follow the rule');
  home.append('inbox.jsonl', { title: 'Invoice 42', text: 'Please pay' });
  await until(() => home.lines('phone.txt').some((line) => line.includes('Now: Invoice 42')), 'the delivery');

  await user.open('Triage');
  await user.fill('Name', 'Sorting');
  await window.press(keys.escape);
  await user.press('Keep editing');
  await user.press('Save');
  await user.sheetsClosed();
  await window.click('[aria-label="Sorting is on"]');
  await view('rules', /Sorting[^]*1 match[^]*Off[^]*Journal/);
  await user.open('Sorting');
  await view('way', /Step label\s+1 answered[^]*taken 1 time\s+To phone\s+1 delivered/);
  assert.match(home.read('waybill.toml'), /name = "Sorting"[^]*enabled = false/);
});

test('a notification leaves a filled form open, and an edit says whether the HTML is sent', async (t) => {
  const rule = `${FIRST}approve = true\nhtml = "<b>{{ title }}</b>"\n`;
  const { desktop, home, window, user } = await openApp(t, `${outbox('inbox')}${file('log')}${rule}`);
  await user.go('Rules');
  await user.press('Add rule');
  await user.fill('Name', 'Half done');
  home.append('inbox.jsonl', { title: 'Invoice 41', text: 'Please pay' });
  await desktop.notifications.appear();
  await desktop.notifications.press('Open');

  await user.press('Edit…');
  await window.shows('The HTML form is sent too');
  assert.doesNotMatch(await window.text(), /waybill approve/);
  await user.fill('Text to send', 'Paid');
  await window.shows('The HTML form is left out');
  await user.press('Approve this text');
  await window.shows('This problem is over');
  assert.deepEqual(home.lines('log.txt'), ['Paid']);
  await user.press('Done');

  await user.tick('inbox');
  await user.press('New destination…');
  await user.open('Appends');
  await user.fill('File', 'weekly.txt');
  await user.press('Add');
  await window.shows('To file');
  await user.choose('Digest', 'On another schedule');
  await user.fill('Schedule', ' ');
  await user.press('Save');
  await window.shows('Type a schedule');
  await user.fill('Schedule', '0 9 * * 1');
  await user.press('Save');
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /name = "Half done"[^]*to = "file"[^]*digest = "0 9 \* \* 1"/);

  await user.open('Journal');
  await window.shows('On hold for approval');
  assert.doesNotMatch(await window.text(), /waybill approve/);
  await user.fill('Limit', '5/1h');
  home.configure(home.read('waybill.toml').replace('approve = true', 'approve = true\nlimit = "9/1h"'));
  await user.press('Save');
  await user.press('Replace it with mine');
  await user.sheetsClosed();
  assert.match(home.read('waybill.toml'), /approve = true\nlimit = "5\/1h"/);
});

test('`waybill check` warns of a digest that leaves out its items', async (t) => {
  const warnings = async (text) => (await createHome(t, `${outbox('inbox')}${file('log')}${FIRST}digest = "0 8 * * *"\ntext = "${text}"\n`).json('check')).warnings;
  assert.match((await warnings('New items: {{ title }}')).join(), /`text` of rule 1: the digest "Journal" goes without its items/);
  assert.deepEqual(await warnings('{% for item in items %}{{ item.title }}{% endfor %}'), []);
});
