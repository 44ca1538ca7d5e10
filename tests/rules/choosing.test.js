// Which items a rule takes: dedupe, stop, enabled, tags and deny, and replay to one rule.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, log, outbox, passWith, rule, source } from '../support/index.js';

const named = (name, keys) => rule('relay', 'log', { name, text: `${name} {{ text }}`, ...keys });

test('dedupe skips a value that was taken, across passes, and names the earlier item', async (t) => {
  const home = createHome(t, outbox() + log + named('Once', { dedupe: '{{ title }}', stop: true }) + named('Rest'));
  await passWith(home, { title: 'x', text: '1' }, { title: 'x', text: '2' }, '3', '4');
  await passWith(home, { title: 'x', text: '5' });
  assert.deepEqual(home.lines('log.txt'), ['Once 1', 'Once 3', 'Once 4']);
  const items = await home.json('items');
  assert.equal((await home.json('why', items[0].id)).rules[0].duplicate_of, items.at(-1).id);
  assert.match((await home.ok('why', items[0].id)).stdout, new RegExp(`duplicate.*${items.at(-1).id}`, 's'));
});

test('a value whose jobs were all dismissed is free again', async (t) => {
  const home = createHome(t, outbox() + log + named('Once', { dedupe: '{{ title }}', approve: true }));
  await passWith(home, { title: 'x', text: '1' });
  await home.ok('dismiss', '--rule', 'Once');
  await passWith(home, { title: 'x', text: '2' }, { title: 'x', text: '3' });
  assert.deepEqual((await home.json('approve')).map(({ text }) => text), ['Once 2']);
});

test('stop keeps a match from later rules, and a disabled rule does nothing', async (t) => {
  const rules = named('Off', { enabled: false, stop: true }) + named('First', { when: "text == 'a'", stop: true }) + named('Rest');
  const home = createHome(t, outbox() + log + rules);
  await passWith(home, 'a', 'b', 'c');
  assert.deepEqual(home.lines('log.txt'), ['First a', 'Rest b', 'Rest c']);
  assert.match((await home.ok('why', (await home.json('items'))[2].id)).stdout, /"Rest" was stopped.*First/);

  const summaries = (await home.json('rules')).map(({ name, enabled, matched, last_match, jobs }) => [name, enabled, matched, last_match !== null, jobs.delivered ?? 0]);
  assert.deepEqual(summaries, [['Off', false, 0, false, 0], ['First', true, 1, true, 1], ['Rest', true, 2, true, 2]]);
  assert.match((await home.ok('rules')).stdout, /Off +disabled +0 +never\n.*\nRest +enabled +2 +[\d: -]+ 2 delivered/);
  assert.equal((await home.json('jobs', '--rule', 'Rest')).length, 2);
});

test('rules says when there are none, and exits 2 on an invalid file', async (t) => {
  const home = createHome(t, log);
  assert.deepEqual([(await home.ok('rules')).stdout, await home.json('rules')], ['No rules.\n', []]);
  home.configure('colour = 1');
  assert.equal((await home.run('rules')).code, 2);
});

test('a tag reads each source that has it, once', async (t) => {
  const box = (name, tags) => source(name, { type: 'outbox', path: `${name}.jsonl`, tags });
  const home = createHome(t, box('a', ['work']) + box('b', 'work') + box('c', ['home']) + log + rule(['tag:work', 'a'], 'log'));
  for (const name of 'abc') home.append(`${name}.jsonl`, { text: name });
  await home.ok('run', '--once');
  assert.deepEqual(home.lines('log.txt').sort(), ['a', 'b']);
});

test('deny wins over allow, and allow says so', async (t) => {
  const home = createHome(t, outbox({ allow: ['@x.test'], deny: ['spam@x.test'] }) + log + rule('relay', 'log'));
  await passWith(home, { from: 'pat@x.test', text: 'good' }, { from: 'SPAM@x.test', text: 'bad' });
  assert.deepEqual([home.lines('log.txt'), (await home.json('items'))[0].reason], [['good'], 'not_allowed']);
  const before = home.read('waybill.toml');
  const { code, stderr } = await home.run('allow', 'relay', 'Spam@x.test', '--replay');
  assert.deepEqual([code, /`deny`/.test(stderr), home.read('waybill.toml'), home.lines('log.txt')], [2, true, before, ['good']]);
});

for (const withHub of [false, true]) {
  test(`replay offers a queued item to a new rule, once ${withHub ? 'through a hub' : 'with no hub'}`, async (t) => {
    const home = createHome(t, outbox() + log + named('Old'));
    await passWith(home, 'a', 'b');
    const [b, a] = (await home.json('items')).map(({ id }) => id);
    home.configure(outbox() + log + named('Old') + named('New', { when: "text == 'a'" }) + named('Other') + named('Off', { enabled: false }));
    if (withHub) await home.start();
    const reports = await home.json('replay', a, b, '--rule', 'New');
    assert.deepEqual(reports.map(({ item, state }) => [item, state]), [[a, 'delivered'], [b, 'not_matched']]);
    for (const [item, name, cause] of [[a, 'New', /already/], [a, 'Old', /already/], [a, 'Off', /disabled|switched off/], [a, 'Nwe', /Nwe/], ['nothing', 'New', /nothing/]]) {
      const { code, stderr } = await home.run('replay', item, '--rule', name);
      assert.deepEqual([code > 0, cause.test(stderr)], [true, true], stderr);
    }
    assert.deepEqual(home.lines('log.txt'), ['Old a', 'Old b', 'New a']);
  });
}
