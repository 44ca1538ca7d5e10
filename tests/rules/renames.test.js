// Renames while work waits, by command and by hand.

import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { answer, branch, createHome, destination, log, mockHttp, outbox, passWith, rule, source, states, until } from '../support/index.js';

const NAMES = { source: 'relay', step: 'label', destination: 'log', rule: 'Ask' };

const config = (names) => `# relay, label, log and Ask\n${source(names.source, { type: 'outbox', path: 'outbox.jsonl' })
  + answer('label', 'text').replace('.label]', `.${names.step}]`)
  + destination(names.destination, { type: 'file', path: 'log.txt' })
  + rule(names.source, null, { name: names.rule, when: `source == '${names.source}'`, via: names.step, dedupe: '{{ text }}' })
  + branch(names.destination, { approve: true, text: `{{ results.${names.step} | trim }}` })}`;

for (const way of ['by command', 'by command through a hub', 'by hand', 'by hand under a hub']) {
  for (const [part, old] of Object.entries(NAMES)) {
    test(`a ${part} that is renamed ${way} keeps its history and its waiting work`, async (t) => {
      const home = createHome(t, config(NAMES));
      await passWith(home, 'one', 'two');
      await home.ok('approve', (await home.json('approve')).at(-1).id);
      const ids = (await home.json('jobs')).map(({ id }) => id);
      const hub = way.endsWith('hub') && (await home.start());

      const names = { ...NAMES, [part]: 'fresh' };
      if (way.includes('hand')) home.configure(config(names));
      else await home.ok('rename', old, 'fresh');
      assert.equal(home.read('waybill.toml'), config(names));
      await home.ok('approve', '--rule', names.rule);
      assert.deepEqual((await home.json('jobs')).map(({ id }) => id), ids);
      if (hub) await hub.stop();

      await passWith(home, 'one', 'three');
      await home.ok('approve', '--rule', names.rule);
      assert.deepEqual([home.lines('log.txt'), home.lines('label.jsonl').length], [['one', 'two', 'three'], 3]);
      assert.equal((await home.json('items', '--source', names.source)).length, 4);
      assert.equal((await home.json('jobs', '--rule', names.rule, '--to', names.destination)).length, 3);
      await home.ok('run', '--once');
    });
  }
}

test('rename keeps a byte order mark and mixed line endings', async (t) => {
  const text = (name) => `\ufeff# log\r\n[destinations . '${name}'] # log\ntype="file"\r\npath = 'log'\n\n${outbox()}[[rules]]\r\nname='log'\nfrom='relay'\nto=[ '${name}' , ]`;
  const home = createHome(t, text('log'));
  const { kind, edits, warnings } = await home.json('rename', 'log', 'né e', '--kind', 'destination');
  assert.deepEqual([kind, edits, warnings, home.read('waybill.toml')], ['destination', 2, [], text('né e')]);
});

test('a rename that cannot be made changes nothing and says why', async (t) => {
  const text = outbox() + log + destination('relay', { type: 'file', path: 'x' }) + rule('relay', 'log', { name: 'r' });
  const home = createHome(t, text);
  for (const [args, cause] of [
    [['relay', 'x'], /--kind source or --kind destination/],
    [['lgo', 'x'], /did you mean `log`/],
    [['lgo', 'log'], /lgo/],
    [['log', 'x', '--kind', 'rule'], /no rule named "log"/],
    [['log', 'x', '--kind', 'thing'], /source.*destination.*rule/],
    [['log', 'relay'], /already/],
    [['log', 'log'], /same/],
    [['relay', 'tag:work', '--kind', 'source'], /as a tag/],
    [['log', ''], /empty/],
    [['log', 'a\nb'], /control character/],
    [['relay', 'waybill send', '--kind', 'source'], /taken/],
  ]) {
    const { code, stderr } = await home.run('rename', ...args);
    assert.deepEqual([args, code, cause.test(stderr), home.read('waybill.toml')], [args, 2, true, text], stderr);
  }
  home.configure(`${text}colour = 1`);
  assert.match((await home.run('rename', 'log', 'x')).stderr, /colour/);
});

test('rename warns of a use that it cannot be sure of', async (t) => {
  const home = createHome(t, outbox() + log + rule('relay', 'log', { when: "source | lower == 'relay'" }));
  assert.match((await home.ok('rename', 'relay', 'lines')).stdout, /Warning: waybill\.toml, line 13: "relay" was left/);
});

test('rename moves the jobs of a name that is no longer in the file', async (t) => {
  const home = createHome(t, outbox() + destination('old', { type: 'file', path: 'old.txt', enabled: false }) + rule('relay', 'old', { name: 'r' }));
  await passWith(home, 'one');
  home.configure(outbox() + log + rule('relay', 'log', { name: 'r' }));
  assert.equal((await home.run('run', '--once')).code, 1);
  assert.equal((await home.json('rename', 'old', 'log')).edits, 0);
  assert.match((await home.run('rename', 'old', 'log')).stderr, /nothing is left to do/);
  await home.ok('run', '--once');
  assert.deepEqual([await states(home), home.lines('log.txt')], [['log delivered'], ['one']]);
});

test('a renamed destination still finds its secret in the keyring', async (t) => {
  const desktop = await createDesktop(t, { tray: false, notifications: false });
  const hook = await mockHttp(t);
  const home = desktop.createHome(destination('hook', { type: 'webhook', url: { keyring: 'hook' } }));
  await desktop.startKeyring();
  await home.ok('secret', 'set', 'hook', { input: hook.url });
  await home.ok('rename', 'hook', 'team');
  await home.ok('send', '--to', 'team', 'x');
  assert.equal(hook.requests.length, 1);
});

test('an outbox that is renamed together with its file repeats nothing', async (t) => {
  const text = (name) => source(name, { type: 'outbox', path: `${name}.jsonl` }) + log + rule(name, 'log', { name: 'r' });
  const home = createHome(t, text('outbox'));
  await passWith(home, 'one');
  renameSync(home.path('outbox.jsonl'), home.path('lines.jsonl'));
  home.configure(text('lines'));
  home.append('lines.jsonl', { text: 'two' });
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['one', 'two']);
});

test('a renamed rule does not send again what a failing rule still holds', async (t) => {
  const text = (name, when) => outbox() + log + rule('relay', 'log', { name }) + rule('relay', 'log', { name: 'Sum', when });
  const home = createHome(t, text('Before', 'fields.amount + 1 > 9'));
  await passWith(home, 'a', 'b');
  assert.deepEqual((await home.json('items')).map(({ state }) => state), ['held', 'held']);
  home.configure(text('After', 'fields.amount + 1 > 9'));
  await home.run('run', '--once');
  home.configure(text('After', 'false'));
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt'), ['a', 'b']);
});

test('retrying and gathered jobs follow a destination that is renamed by hand', async (t) => {
  const hook = await mockHttp(t, { status: 503 });
  const text = (name, digest) => outbox() + destination(name, { type: 'webhook', url: hook.url }) + rule('relay', name, { name: 'Each' }) + rule('relay', name, { name: 'All', digest });
  const home = createHome(t, text('hook', '0 0 29 2 *'));
  await passWith(home, 'a', 'b');
  await home.start();
  hook.reply = { json: {} };
  home.configure(text('team', '* * * * * *'));
  await home.run('retry', '--all');
  await until(async () => (await states(home)).every((state) => state === 'team delivered'), () => states(home));
  assert.deepEqual(hook.requests.filter(({ status }) => status === 200).map(({ json }) => json.rule).sort(), ['All', 'Each', 'Each']);
});
