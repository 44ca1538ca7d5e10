// Kinds of problem from the engine's `health`, each ended with the window's own controls. Refusals, doubts and a
// damaged store are in window-repair.test.js, approvals in window-messages.test.js, and what needs a special desktop in
// window-surroundings.test.js. ui/src/repair/repairs.test.ts lists every kind.

import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, renameSync, rmdirSync, rmSync, utimesSync } from 'node:fs';
import { test } from 'node:test';

import { mockBot } from '../away/support.js';
import { destination, feedOf, freePort, mockHttp, rule, source, TOKEN, until } from '../support/index.js';
import { connectAgent, grant } from '../support/mcp.js';
import { HOOK_TOKEN, post } from '../support/webhook.js';
import { runCases, withSteps } from './window-steps.js';
import { discord, file, openApp, outbox } from './window-support.js';

const [ACCEPTED, NO_ACCESS] = [{ json: { id: '1' } }, { status: 403, json: { message: 'Missing Access', code: 50001 } }];
const OFF = 'enabled = false\n';

/** A reply that a mock gives only once `resolve` is called with it. */
function later() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

const DESTINATIONS = {
  async 'a wait that the service asked for, which is first a delay'({ t, saved, write, repair, user, isOver }) {
    const service = await mockHttp(t, ACCEPTED);
    service.script.push({ status: 429, json: { message: 'Slow down', retry_after: 3000 } });
    await saved(outbox('a') + discord('slow', service));
    write('a', { to: 'slow', text: 'One' }, { to: 'slow', text: 'Two' });
    await repair('to slow delayed', 'Fix and retry…');
    await user.press('Close');
    await user.go('Needs you');
    await user.press('Dismiss');
    await user.go('Status');
    await repair('asked for a wait', 'Review…');
    await user.press('Retry 1 message');
    await isOver();
    assert.equal(service.requests.at(-1).json.content, 'Two');
  },

  async 'a message that no retry can help'({ saved, write, repair, user, isOver }) {
    await saved(outbox('b') + destination('drawer', { type: 'folder', path: 'drawer' }) + rule('b', 'drawer'));
    write('b', { text: 'No file' });
    await repair('to drawer not delivered', 'Review…');
    await user.press('Dismiss');
    await isOver();
  },

  async 'a rate limit that is kept to'({ t, saved, write, repair, window, all, isOver }) {
    const service = await mockHttp(t, { ...ACCEPTED, headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset-after': '600' } });
    await saved(outbox('p') + discord('paced', service));
    write('p', ...['One', 'Two', 'Three'].map((text) => ({ to: 'paced', text })));
    await repair('keeps under', 'Review…');
    await window.shows(/They go by themselves[^]*Two[^]*Three/);
    await window.screenshot('problem-paced');
    await all('Dismiss all');
    await window.shows('2 messages were dismissed');
    await isOver();
    assert.equal(service.requests.length, 1);
  },

  async 'a message that has waited for an hour'({ t, home, saved, write, repair, window, user, isOver }) {
    const answer = later();
    const hook = await mockHttp(t, () => answer.promise);
    const config = outbox('q') + destination('stuck', { type: 'webhook', url: hook.url, timeout: '1h' });
    await saved(config);
    write('q', { to: 'stuck', text: 'First' }, { to: 'stuck', text: 'Second' });
    await until(async () => hook.requests.length === 1 && (await home.component('stuck')).unfinished === 2);
    // A jump of the clock would count as sleep, so the messages are made older instead.
    home.sql('queue.db', "UPDATE jobs SET updated = updated - 7200000 WHERE destination = 'stuck'", { write: true });
    await saved(config + file('log'));
    await repair('for more than an hour', 'Review…');
    await window.shows(/First[^]*Sending[^]*Second/);
    await user.press('Dismiss');
    await window.shows('Dismissed “Second”');
    answer.resolve({ json: {} });
    await isOver();
  },

  async 'a wait for another destination'({ home, saved, repair, window, user, isOver }) {
    const reader = destination('reader', { type: 'command', run: ['cat'] }) + OFF;
    const scans = source('scans', { type: 'folder', path: 'scans', settle: '1s', backfill: true });
    home.write('scans/bill.txt', 'Bill');
    await saved(scans + reader + destination('shelf', { type: 'folder', path: 'shelf' }) + rule('scans', 'reader') + rule('scans', 'shelf'));
    await repair('wait for reader', 'Review…');
    await window.screenshot('problem-turn');
    await user.open('Go to “1 message to reader');
    await user.press('Enable reader');
    await isOver();
    await isOver();
    assert.equal(home.read('shelf/bill.txt'), 'Bill');
  },

  async 'a message that its rule cannot make'({ saved, write, repair, window, user, isOver, arrives }) {
    const step = destination('step', { type: 'command', run: ['true'] });
    await saved(outbox('r') + file('worded') + step + rule('r', 'worded', { via: ['step'], text: '{{ result + 1 }}' }));
    write('r', { text: 'Hello' });
    await repair('to worded not delivered', 'Fix and retry…');
    await window.shows("Fix the rule's “Message”, “Title” or “HTML”");
    await window.screenshot('problem-rule');
    await user.press('Change the rule “r to worded”');
    await user.fill('Message', '{{ text }}!');
    await user.press('Save');
    await user.press('Retry 1 message');
    await isOver();
    await arrives('worded', 'Hello!');
  },

  async 'a disabled destination'({ saved, write, repair, window, user, isOver, arrives }) {
    await saved(outbox('c') + file('off') + OFF);
    write('c', { to: 'off', text: 'Stale' }, { to: 'off', text: 'Wanted' });
    await repair('2 messages to off', 'Fix…');
    await window.shows(/Stale[^]*Wanted/);
    await window.screenshot('stranded');
    await user.press('Dismiss');
    await window.shows('Dismissed “Stale”');
    await user.press('Enable off');
    await isOver();
    await arrives('off', 'Wanted');
  },

  async 'removed destinations'({ home, saved, write, repair, user, all, isOver, arrives }) {
    await saved(outbox('d') + file('old') + OFF + file('gone') + OFF);
    write('d', { to: 'old', text: 'Moved' }, { to: 'gone', text: 'One' }, { to: 'gone', text: 'Two' });
    await until(async () => (await home.component('gone')).unfinished === 2);
    await saved(outbox('d') + file('heir'));
    await repair('gone is not a configured', 'Fix…');
    await all('Dismiss all');
    await isOver();
    await repair('old is not a configured', 'Fix…');
    await user.choose('It is now called', 'heir');
    await user.press('Move its messages and history');
    await isOver();
    await arrives('heir', 'Moved');
  },

  async 'a silent destination'({ home, saved, repair, set, user, isOver }) {
    const config = `${file('mute')}expect_every = "1s"\n`;
    await saved(config);
    await until(async () => (await home.component('mute')).reasons.length > 0);
    // A change tells the window sooner than the engine's next tick would.
    await saved(config + file('log'));
    await repair('mute is silent', 'Fix…');
    await set('1s', '30d');
    await user.press('Save and check');
    await isOver();
  },

  async 'the limits of a rule and of an agent'({ t, home, saved, write, repair, window, user, all, isOver, arrives }) {
    await saved(outbox('e') + file('few') + rule('e', 'few', { limit: '1/1h' }) + grant('coder', { send: ['few'], limit: '1/1h' }));
    write('e', { text: '1' }, { text: '2' }, { text: '3' });
    await repair('2 messages of e to few', 'Review…');
    await window.shows('Change the rule “e to few”');
    await all('Dismiss all');
    await window.shows(/allows\s+This problem is over/);
    await user.press('Undo');
    await window.shows(/On hold over the limit[^]*On hold over the limit[^]*Undone/);
    await all('Release all');
    await isOver();
    const agent = await connectAgent(t, home, 'coder');
    for (const text of ['4', '5']) await agent.ok('send', { to: 'few', text });
    await repair('of the agent coder', 'Review…');
    await user.press('Release');
    await isOver();
    await arrives('few', '1', '2', '3', '4', '5');
  },
};

const SOURCES = {
  async 'a feed that fails, and a gap in it'({ t, saved, repair, onCard, isGone, set, window, user, isOver }) {
    const site = await mockHttp(t, feedOf('One', 'Two'));
    await saved(source('blog', { type: 'feed', url: `${site.url}/old`, every: '1s' }));
    await until(() => site.requests.length > 1);
    site.reply = feedOf('Three', 'Four');
    await window.shows(/Possible gap: at \d\d:\d\d on /);
    await onCard('Possible gap', 'Dismiss');
    await isGone('Possible gap');
    site.reply = ({ path }) => (path === '/new' ? feedOf('Three', 'Four') : { status: 404, body: '' });
    await repair('comes from blog', 'Fix…');
    await set(`${site.url}/old`, `${site.url}/new`);
    await user.press('Save and check');
    await isOver();
  },

  async 'a slow source, and a wait after several unconfirmed messages'({ t, home, saved, write, repair, window, user, all, isOver }) {
    const answer = later();
    const [site, service] = [await mockHttp(t, () => answer.promise), await mockHttp(t, 'cut')];
    const config = source('snail', { type: 'feed', url: site.url }) + outbox('u') + discord('shaky', service);
    // These are together because both take some seconds to come about.
    await saved(config);
    write('u', ...['1', '2', '3', '4', '5'].map((text) => ({ to: 'shaky', text })));
    await until(() => service.requests.length === 4);
    await repair('several unconfirmed', 'Review…');
    service.reply = ACCEPTED;
    await window.screenshot('problem-unconfirmed');
    await user.press('Retry 1 message');
    await window.shows('1 of 1 message delivered');
    assert.deepEqual(service.requests.map(({ json }) => json.content), ['1', '2', '3', '4', '5']);
    await user.press('Continue…');
    await all('All arrived');
    await isOver();

    await until(async () => (await home.component('snail')).reasons.length > 0, 'the slow fetch', { every: 500 });
    await saved(config + file('log'));
    await repair('slow to answer', 'Details…');
    await window.shows(/goes on waiting[^]*Change the settings of snail/);
    answer.resolve(feedOf('One'));
    await isOver();
  },

  async 'a silent source'({ home, saved, repair, set, window, user, isOver }) {
    home.write('s.jsonl', '');
    const config = outbox('s', 'expect_every = "1s"');
    await saved(config);
    await until(async () => (await home.component('s')).reasons.length > 0);
    await saved(config + file('log'));
    await repair('s is silent', 'Fix…');
    await window.shows('raise its “Expect an item every”');
    await set('1s', '30d');
    await user.press('Save and check');
    await isOver();
  },

  async 'a warning of a source that otherwise works'({ home, saved, repair, window, user, isOver, arrives }) {
    home.write('w.jsonl', '{"to": "whole", "text": "Ha');
    utimesSync(home.path('w.jsonl'), 0, 0);
    await saved(outbox('w') + file('whole'));
    await repair('half-written', 'Fix…');
    await user.press('Check access');
    await window.shows(/The check passed[^]*still listed. It ends by itself/);
    await window.screenshot('problem-warning');
    home.append('w.jsonl', 'lf"}');
    await isOver();
    await arrives('whole', 'Half');
  },

  async 'held items whose source cannot say whether they are still there'({ home, saved, repair, onCard, window, user, isOver, arrives }) {
    home.write('drive/note.txt', 'Note');
    await user.press('Pause');
    await until(async () => (await home.json('status')).paused);
    await saved(source('drive', { type: 'folder', path: 'drive', settle: '1s', backfill: true }) + file('names') + rule('drive', 'names', { text: '{{ title }}' }));
    await until(async () => (await home.component('drive')).unfinished === 1);
    renameSync(home.path('drive'), home.path('unplugged'));
    await onCard('were paused', 'Resume');
    await window.shows('1 item from drive held');
    await repair('does not exist', 'Fix…');
    assert.doesNotMatch(await window.text(), /more is affected/);
    renameSync(home.path('unplugged'), home.path('drive'));
    await user.press('Check access');
    await isOver();
    await arrives('names', 'note.txt');
  },

  async 'a dead feed among others'({ t, saved, onCard, isGone }) {
    const site = await mockHttp(t, ({ path }) => (path === '/dead' ? { status: 404, body: '' } : feedOf(path)));
    await saved(['one', 'two', 'dead'].map((name) => source(name, { type: 'feed', url: `${site.url}/${name}` })).join(''));
    await onCard('comes from dead', 'Put aside');
    await isGone('comes from dead');
  },

  async 'a webhook whose port is taken, and requests that it refused'({ t, saved, repair, onCard, isGone, set, user, isOver }) {
    const [taken, port] = [await mockHttp(t), await freePort()];
    await saved(source('hook', { type: 'webhook', listen: `127.0.0.1:${taken.port}`, token: HOOK_TOKEN }));
    await repair('comes from hook', 'Fix…');
    await set(`127.0.0.1:${taken.port}`, `127.0.0.1:${port}`);
    await user.press('Save and check');
    await isOver();
    assert.equal((await post(`http://127.0.0.1:${port}/`, 'Hello', {})).status, 401);
    await onCard('hook refused requests', 'Dismiss');
    await isGone('hook refused requests');
  },

  async 'a source that allows nobody'({ saved, write, repair, user, isOver, arrives }) {
    await saved(outbox('shut', 'allow = []') + file('let-in'));
    write('shut', { from: 'pat@example.org', to: 'let-in', text: 'Hello' });
    await repair('allows nobody', 'Allow senders…');
    await user.press('Allow and replay pat@example.org');
    await isOver();
    await arrives('let-in', 'Hello');
  },

  async 'held items of a disabled and of a removed source'({ home, saved, write, repair, onCard, user, all, isOver, arrives }) {
    await saved(outbox('f') + outbox('g') + file('late'));
    await user.press('Pause');
    await until(async () => (await home.json('status')).paused);
    write('f', { to: 'late', text: 'Wanted' });
    write('g', { to: 'late', text: 'One' }, { to: 'late', text: 'Two' });
    await until(async () => (await home.json('audit')).held === 3);
    await saved(outbox('f', OFF) + file('late'));
    await onCard('were paused', 'Resume');
    await repair('g is no longer configured', 'Fix…');
    await all('Dismiss all');
    await isOver();
    await repair('f is disabled', 'Fix…');
    await user.press('Enable f');
    await isOver();
    await arrives('late', 'Wanted');
  },

  async 'items that a rule failed on'({ home, saved, write, repair, window, user, all, isOver }) {
    await saved(outbox('h') + file('never') + rule('h', 'never', { when: 'text + 1 > 2' }));
    write('h', { text: 'One' }, { text: 'Two' });
    await repair('2 items from h held', 'Review…');
    await window.shows('Change the rule “h to never”');
    await user.press('Replay');
    await window.shows('a rule failed on it again');
    await all('Replay all');
    await window.shows('Offered 2 items');
    await all('Dismiss all');
    await window.shows(/failed on items\s+This problem is over/);
    await user.press('Undo');
    await window.shows(/2 items from h held[^]*Replay all/);
    await all('Dismiss all');
    await isOver();
    assert.equal((await home.json('audit')).held, 0);
  },

  async 'items that were dropped, or may be old'({ home, saved, write, repair, window, user, all, isOver, arrives }) {
    const config = (to) => outbox('i', `to = ${to}`) + file('kept') + file('other');
    await saved(config('["kept"]'));
    write('i', { to: 'other', text: 'Unlisted' }, { text: 'Gone' }, { text: 'Surplus' }, { text: 'Old' });
    await repair('may not use', 'Review…');
    await window.shows('Change the settings of i');
    await saved(config('["kept", "other"]'));
    await user.press('Replay');
    await window.shows('Replayed, and passed on for sending');
    await isOver();
    await arrives('other', 'Unlisted');

    // What causes these takes a mailbox or thousands of items, so the rows are written as it would leave them.
    const fates = ["'baseline', NULL", "'dropped', 'overflow'", "'dropped', 'gone'"];
    const set = (fate, back) => `UPDATE items SET (state, reason, review) = (${fate}, received) WHERE seq = (SELECT max(seq) - ${back} FROM items)`;
    home.sql('items.db', fates.map(set).join(';'), { write: true });
    await saved(config('["kept"]'));
    await repair('have left their source', 'Review…');
    await all('Dismiss all');
    await isOver();
    await repair('may be old', 'Review…');
    await user.press('Dismiss');
    await isOver();
  },
};

const SYSTEM = {
  async 'an alert and a heartbeat that fail'({ t, saved, write, repair, onCard, isGone, user, isOver }) {
    const [phone, monitor] = [await mockHttp(t, NO_ACCESS), await mockHttp(t, { status: 500, body: '' })];
    const top = `alerts = ["phone"]\nheartbeat = { url = "${monitor.url}", every = "1s" }\n`;
    await saved(top + outbox('j') + discord('phone', phone));
    await repair('The heartbeat failed', 'Details…');
    monitor.reply = { body: '' };
    await isOver();
    write('j', '{"text": broken');
    await repair('alert to phone', 'Details…');
    phone.reply = ACCEPTED;
    await user.press('Try again');
    await isOver();
    await onCard('could not be read', 'Review…');
    await user.press('Dismiss');
    await isOver();
    await isGone('alert');
  },

  async 'alerts that are switched off, have one route, or cannot be recorded'({ t, home, saved, write, repair, window, user, isOver }) {
    const pager = await mockHttp(t, NO_ACCESS);
    await saved(`alerts = ["pager"]\n${outbox('l')}${discord('pager', pager)}${OFF}`);
    await repair('raise no alert', 'Fix…');
    await window.shows('Every destination of “Send alerts to” is disabled');
    await user.press('Change the settings of pager');
    await user.tick('Enabled');
    await user.press('Save');
    await isOver();

    write('l', { to: 'pager', text: 'Refused' });
    await repair('no alert tells', 'Fix…');
    await user.press('Change alerts and the heartbeat');
    await window.shows('Alerts to your phone');
    await user.go('Status');
    rmSync(home.path('alerts.json'), { force: true });
    mkdirSync(home.path('alerts.json'));
    await saved(`alerts = ["pager", "told"]\n${outbox('l')}${discord('pager', pager)}${file('told')}`);
    await repair('repeated after a restart', 'Details…');
    rmdirSync(home.path('alerts.json'));
    await user.press('Try again');
    await isOver();
    await repair('to pager not delivered', 'Fix and retry…');
    pager.reply = ACCEPTED;
    await user.press('Retry 1 message');
    await isOver();
  },

  async 'a declined reply, and an answer to a command that cannot be sent'({ t, saved, repair, window, user, isOver }) {
    const bot = await mockBot(t, { allow: ['*'] });
    await saved(bot.toml + destination('answer', { type: 'telegram', token: TOKEN, api_url: bot.url, reply: true }) + rule('bot', 'answer'));
    await until(() => bot.requests.filter(({ path }) => path.includes('getUpdates')).length > 1);
    bot.say('Beep', { from: { id: 7, is_bot: true } });
    bot.refusal = { status: 503, json: { ok: false, error_code: 503, description: 'Busy' } };
    bot.say('/status');
    await repair('is not answered', 'Details…');
    bot.refusal = undefined;
    await isOver();
    await user.go('History');
    await user.open('Beep');
    await window.shows('as a bot wrote the message');
    await user.press('Replay');
    await window.shows('nothing new was sent');
    await user.press('Close');
  },

  async 'a rule that feeds its own source'({ saved, write, repair, onCard, window, user }) {
    const echo = destination('echo', { type: 'command', run: ['sh', '-c', 'echo \'{"text": "again"}\' >> "$WAYBILL_HOME/k.jsonl"'] });
    await saved(outbox('k') + echo + rule('k', 'echo'));
    write('k', { text: 'Once' });
    await repair('keeps feeding', 'Fix…');
    await window.shows('Change the rule “k to echo”');
    await user.press('Pause automations');
    await window.shows('Waybill is paused');
    await user.press('Close');
    await saved(outbox('k') + echo + rule('k', 'echo', { enabled: false }));
    await onCard('were paused', 'Resume');
  },
};

for (const [group, cases] of Object.entries({ destinations: DESTINATIONS, sources: SOURCES, 'Waybill itself': SYSTEM })) {
  test(`the window ends each problem of ${group}`, async (t) => runCases(t, await openApp(t, file('log')), cases));
}

test('the window ends the problems of the stores', async (t) => {
  const hook = await mockHttp(t);
  const config = outbox('relay') + destination('hook', { type: 'webhook', url: hook.url, on_doubt: 'ask' }) + rule('relay', 'hook');
  async function prepare(home) {
    await home.ok('run', '--once');
    copyFileSync(home.path('queue.db'), home.path('older.db'));
    home.append('relay.jsonl', { text: 'Sent' });
    await home.ok('run', '--once');
    for (const side of ['', '-wal', '-shm']) rmSync(home.path(`queue.db${side}`), { force: true });
    mkdirSync(home.path('queue.db'));
  }
  const app = await openApp(t, config, { prepare });
  const { home, window, user, repair, isOver } = withSteps(t, app);
  await repair('cannot be opened', 'Details…');
  rmdirSync(home.path('queue.db'));
  renameSync(home.path('older.db'), home.path('queue.db'));
  await user.press('Continue…');
  await user.press('Dismiss');
  await isOver();
  await repair('restored from an older copy', 'Review…');
  await user.press('Let new messages go');
  await isOver();
  await window.shows('All automations are running');
  assert.equal(hook.requests.length, 1);
});
