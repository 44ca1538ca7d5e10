import assert from 'node:assert/strict';
import { linkSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';

import { answer, branch, createHome, destination, log, outbox, rule, source } from '../support/index.js';

const imap = (keys) => source('inbox', { type: 'imap', host: '127.0.0.1', user: 'me', ...keys });
const scans = (keys) => source('scans', { type: 'folder', path: 'in', ...keys });

async function warnings(home) {
  const [{ stdout }, { valid, warnings }] = [await home.ok('check'), await home.json('check')];
  assert.ok(valid && warnings.every((warning) => stdout.includes(warning)));
  return warnings;
}

test('an unknown key gets the nearest one and the true choices, at every level', async (t) => {
  for (const [config, advice] of [
    [outbox() + log + rule('relay', 'log', { wen: 'true' }), /did you mean `when`.*name, from, when, via, to, text/],
    [outbox() + log + rule('relay', 'log', { zzz: 1 }), /choices are name, from, when/],
    [outbox() + log + rule('relay', 'log', { region: 'US' }), /top of the file/],
    ['retension = "1d"\n', /did you mean `retention`.*region, retention, .*sources, destinations, rules/],
    [outbox({ alow: [] }), /did you mean `allow`.*path, to, enabled/],
    [imap({ password: { keyrng: 'mail' } }), /did you mean `keyring`.*keyring, env, command/],
    [imap({ oauth: { client_di: 'x' } }), /did you mean `client_id`/],
    [imap({ password: 'x', security: 'startls' }), /did you mean `starttls`.*tls, starttls, none/],
    [destination('hook', { type: 'webhook', url: 'http://127.0.0.1:1', headers: { A: { evn: 'A' } } }), /did you mean `env`/],
  ]) {
    const { code, stderr } = await createHome(t, config).run('check');
    assert.equal(code, 2);
    assert.match(stderr, advice);
  }
});

test('an allowlist entry that can match nobody is a warning with its line', async (t) => {
  const home = createHome(t, `${outbox()}allow = [\n"@x.test",\n"!spam@x.test",\n"example.com",\n]\n`);
  const [excluded, domain, ...others] = await warnings(home);
  assert.match(excluded, /line 7.*!spam@x\.test.*cannot exclude/);
  assert.match(domain, /line 8.*"@example\.com"/);
  assert.deepEqual(others, []);
  await home.ok('run', '--once');
});

test('a destination that can never take its source is a warning', async (t) => {
  const targets = destination('shelf', { type: 'folder', path: 'out', glob: '*.PDF' }) + destination('filed', { type: 'mailbox', flags: ['seen'] });
  const pairs = async (config) => (await warnings(createHome(t, config + targets))).map((warning) => warning.match(/"(\w+)" can never take an item of "(\w+)"/).slice(1).join());
  const all = rule(['relay', 'inbox', 'scans'], ['shelf', 'filed']);
  assert.deepEqual(await pairs(outbox() + imap({ password: 'x' }) + scans({ glob: 'scan*.pdf' }) + all), ['shelf,relay', 'filed,relay', 'filed,scans']);
  assert.deepEqual(await pairs(scans({ glob: '*.jpg' }) + rule('scans', 'shelf')), ['shelf,scans']);
});

test("a file destination that is one of Waybill's own files is a warning, however it is spelled", async (t) => {
  const paths = ['waybill.toml', 'none/../waybill.toml', 'soft', 'hard', 'queue.db', 'sub/../outbox.jsonl', 'fine.txt'];
  const home = createHome(t, outbox() + paths.map((path, index) => destination(`d${index}`, { type: 'file', path })).join('') + rule('relay', 'd5'));
  symlinkSync('waybill.toml', home.path('soft'));
  linkSync(home.path('waybill.toml'), home.path('hard'));
  const found = (await warnings(home)).map((warning) => warning.match(/it is (\S+ \w+|\S+)/)[1]);
  assert.deepEqual(found, [...Array(4).fill('waybill.toml itself'), 'queue.db, which', 'the outbox']);
});

test('a mistake in a newer key names its line, in a branch too', async (t) => {
  const base = outbox() + log + answer('label', 'text');
  const plain = (keys) => base + rule('relay', 'log', keys);
  const second = (to, keys) => base + rule('relay', null, { via: 'label' }) + branch('log', { when: 'true' }) + branch(to, keys);
  for (const [config, line, words] of [
    [plain({ via: ['label', 'lable'] }), 'lable', /no destination named "lable"/],
    [plain({ via: 3 }), 'via', /string in quotes, or a list/],
    [plain({ limit: 'often' }), 'often', /20\/1h/],
    [plain({ limit: 20 }), 'limit', /a string in quotes/],
    [plain({ approve: 'yes' }), 'approve', /true or false/],
    [plain({ attach: ['*.pdf'] }), 'attach', /true, false or a pattern/],
    [plain({ dedupe: '{{ titel }}' }), 'titel', /titel/],
    [plain({ title: '{{ result }}' }), 'title =', /result/],
    [base + rule('tag:wrok', 'log', { name: 'r' }), 'wrok', /no source has the tag/],
    [base + rule('relay', null), '[[rules]]', /`to` is missing/],
    [plain() + branch('log'), '[[rules.then]]', /both `to` and `then`/],
    [second('lgo'), 'lgo', /no destination named "lgo"/],
    [second('log', { text: '{{ results.nope }}' }), 'nope', /nope/],
    [second('log', { when: 'reslt' }), 'reslt', /reslt/],
    [second('log', { aprove: true }), 'aprove', /branch 2 of rule 1.*did you mean `approve`/],
    [second('log', { limit: '1/1h' }), 'limit', /belongs above/],
    [outbox({ tags: ['two words'] }), 'tags', /not one word/],
    [outbox({ deny: ['*.test'] }), 'deny', /match nobody/],
    [destination('log', { type: 'file', path: 'x', quiet: 'nights' }), 'nights', /22:00-07:00/],
    [destination('log', { type: 'file', path: 'x', parallel: 2 }), 'parallel', /one message at a time/],
    [answer('label', 'text', { parallel: 65 }), 'parallel', /1 to 64/],
  ]) {
    const { code, stderr } = await createHome(t, config).run('check');
    assert.equal(code, 2, config);
    assert.match(stderr, words);
    assert.match(stderr, new RegExp(`line ${config.split('\n').findIndex((each) => each.includes(line)) + 1}\\b`));
  }
});

test('attach for a destination that carries no files is a warning, except for a mailbox', async (t) => {
  const targets = log + answer('script', 'text') + destination('filed', { type: 'mailbox', flags: ['seen'] });
  const rules = rule('tag:mail', ['log', 'script', 'filed'], { name: 'All', attach: true })
    + rule('inbox', null, { name: 'Split', attach: '*.pdf' }) + branch('log', { when: 'title', attach: false }) + branch('log')
    + rule('inbox', 'log', { name: 'For its step', via: 'script', attach: true });
  const found = await warnings(createHome(t, imap({ password: 'x', tags: 'mail' }) + targets + rules));
  assert.equal(found.length, 2, found.join('\n'));
  assert.match(found[0], /`attach` of rule 1: in "All", "log" gets the message without its files/);
  assert.match(found[1], /`attach` of branch 2 of rule 2/);
});

test('warnings see through tags and branches, and cover deny', async (t) => {
  const config = outbox({ tags: ['all'], deny: 'spam.example' }) + destination('filed', { type: 'mailbox', flags: ['seen'] }) + rule('tag:all', null) + branch('filed');
  const [denied, branched, ...others] = await warnings(createHome(t, config));
  assert.match(denied, /`deny`.*"@spam\.example"/);
  assert.match(branched, /branch 1 of rule 1.*can never take an item of "relay"/);
  assert.deepEqual(others, []);
});
