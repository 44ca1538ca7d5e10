import assert from 'node:assert/strict';
import { linkSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, destination, log, outbox, rule, source } from '../support/index.js';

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
    ['retension = "1d"\n', /did you mean `retention`.*region, retention, sources, destinations, rules/],
    [outbox({ alow: [] }), /did you mean `allow`.*path, enabled/],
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
