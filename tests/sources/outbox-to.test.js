// An outbox's `to` limits what its lines may name.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, destination, log, outbox, passWith, rule, states } from '../support/index.js';

const other = (keys) => destination('other', { type: 'file', path: 'other.txt', ...keys });
const config = (to, keys) => outbox(to && { to }) + log + other(keys);

test('a line that names another destination is dropped with the reason, and is replayed once that is listed', async (t) => {
  const home = createHome(t, config('log') + rule('relay', 'log', { when: "text == 'for the rule' or text == 'stray'" }));
  const { code, stdout } = await passWith(home, { text: 'listed', to: ' LOG' }, { text: 'stray', to: 'Other' }, 'for the rule', { text: 'typo', to: 'lgo' });
  assert.deepEqual([code, home.lines('log.txt'), home.exists('other.txt')], [1, ['listed', 'for the rule'], false]);
  assert.match(stdout, /may not use.*2 items from relay dropped.*waybill replay --source relay/s);
  const [typo, stray] = await home.json('items', '--review');
  assert.deepEqual([stray.state, stray.reason, stray.detail], ['dropped', 'not_allowed', 'it names "other", which is not in its source\'s `to`']);
  assert.match((await home.ok('why', stray.id)).stdout, /rejected: it names "other"/);
  assert.match((await home.run('replay', stray.id)).stderr, /first add that to the `to` of relay/);

  home.configure(config(['log', 'other']));
  await home.ok('replay', stray.id);
  await home.ok('dismiss', '--source', 'relay', '--only', 'not_allowed');
  await home.ok('run', '--once');
  assert.deepEqual([home.lines('other.txt'), (await home.json('why', typo.id)).item.state], [['stray'], 'dropped']);
});

test('held lines and waiting jobs meet the list of the moment, and rules and send are not limited', async (t) => {
  const home = createHome(t, config(undefined, { enabled: false }));
  await passWith(home, { text: 'queued', to: 'other' });
  await home.ok('pause');
  await passWith(home, { text: 'held', to: 'other' }, 'by a rule');
  home.configure(config([]) + rule('relay', 'other'));
  await home.run('resume');
  await home.run('run', '--once');
  await home.ok('send', '--to', 'other', 'sent');
  assert.deepEqual([await states(home), home.lines('other.txt')], [['other dropped', 'other delivered', 'other delivered'], ['by a rule', 'sent']]);
  const job = (await home.json('jobs')).at(-1);
  assert.match(job.error, /no longer in the source's `to`/);

  home.configure(config(['other']));
  await home.ok('replay', job.item, (await home.json('items', '--review'))[0].id);
  assert.deepEqual(home.lines('other.txt').slice(2).sort(), ['held', 'queued']);
});

test('an unknown name is an error, and a rename follows the list and the lines', async (t) => {
  const home = createHome(t, config(['log', 'nowhere']));
  const { code, stderr } = await home.run('check');
  assert.deepEqual([code, /line 4: `to` of sources.relay: there is no destination named "nowhere"/.test(stderr)], [2, true], stderr);

  home.configure(config(['log']));
  await home.ok('run', '--once');
  await home.ok('rename', 'log', 'journal');
  assert.match(home.read('waybill.toml'), /to = \["journal"\]/);
  assert.equal((await passWith(home, { text: 'old name', to: 'log' }, { text: 'new name', to: 'journal' })).code, 0);
  assert.deepEqual(home.lines('log.txt'), ['old name', 'new name']);
});
