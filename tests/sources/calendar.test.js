// When a calendar reminds, while time passes and the calendar changes.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';

import { at, calendarOf, event, stamp } from '../support/calendars.js';
import { createHome, log, mockHttp, rule, source, until } from '../support/index.js';

const config = (keys) => source('it', { type: 'calendar', ...keys }) + log + rule('it', 'log', { text: '{{ title }}' });
const today = (time) => `2026-06-01T${time}:00Z`;
const meeting = (title, start, end, ...more) => event(title, `DTSTART:${stamp(today(start))}`, `DTEND:${stamp(today(end))}`, ...more);

/** `pass(time, ...events)` runs once at that time of day, after any change of the calendar, and gives what fired. */
async function setUp(t, keys = (site) => ({ url: site.url }), options = {}) {
  const site = await mockHttp(t, { body: calendarOf() });
  const home = createHome(t, config(keys(site)), options);
  async function pass(time, ...events) {
    if (events.length > 0) site.reply = { body: calendarOf(...events) };
    const before = home.lines('log.txt').length;
    pass.last = await home.run('run', '--once', at(time.length > 5 ? time : today(time)));
    return home.lines('log.txt').slice(before);
  }
  const heldBack = () => home.sql('items.db', "SELECT detail FROM items WHERE state = 'baseline'").map(({ detail }) => detail);
  return { site, home, pass, heldBack };
}

test('only what is due at the first sync is baseline, and an added event reminds', async (t) => {
  const { pass, heldBack } = await setUp(t);
  const events = [meeting('over', '07:00', '08:00'), meeting('due', '09:05', '10:00'), meeting('later', '09:20', '10:00')];
  assert.deepEqual([await pass('09:00', ...events), heldBack()], [[], [null]]);
  assert.deepEqual(await pass('09:09', ...events, meeting('added', '09:12', '10:00')), ['added']);
  assert.deepEqual([await pass('09:10'), await pass('09:11')], [['later'], []]);
});

test('a move reminds at the new time only, and an edit does not remind again', async (t) => {
  const { pass } = await setUp(t);
  await pass('08:00', meeting('a', '09:00', '10:00'));
  assert.deepEqual(await pass('08:50', meeting('a', '11:00', '12:00')), []);
  assert.deepEqual(await pass('10:50'), ['a']);
  assert.deepEqual(await pass('10:55', meeting('renamed', '11:00', '13:00', 'UID:a', 'SEQUENCE:1')), []);
  assert.deepEqual(await pass('10:56', meeting('postponed', '14:00', '15:00', 'UID:a')), []);
  assert.deepEqual(await pass('13:50'), ['postponed']);
});

test('a missed reminder fires late, or is recorded if its event has ended', async (t) => {
  const { pass, heldBack } = await setUp(t);
  await pass('08:00', meeting('ended', '09:00', '10:00'), meeting('running', '10:30', '12:00'));
  assert.deepEqual([await pass('11:00'), await pass('13:00')], [['running'], []]);
  assert.deepEqual(heldBack(), ['The event had ended before Waybill could remind of it.']);
});

test('a clock that was ahead costs no reminder', async (t) => {
  const { site, pass } = await setUp(t);
  const body = calendarOf(meeting('a', '09:00', '10:00'));
  const version = (etag) => ({ headers }) => (headers['if-none-match'] === etag ? { status: 304 } : { body, headers: { etag } });
  site.reply = version('"1"');
  await pass('08:00');
  await pass('2027-01-01T00:00:00Z');
  site.reply = version('"2"');
  await pass('2027-01-01T01:00:00Z');
  assert.deepEqual(await pass('08:50'), ['a']);
});

test('new UIDs at each download remind once, with one record of the guess', async (t) => {
  const { pass, heldBack } = await setUp(t);
  const fired = [];
  for (const time of ['08:00', '08:50', '08:55', '09:05']) fired.push(...(await pass(time, meeting('a', '09:00', '10:00', `UID:${time}`))));
  assert.deepEqual([fired, heldBack().length], [['a'], 1]);
});

test('the last copy reminds after a restart and says that it is stale, and the address stays secret', async (t) => {
  const { site, home, pass } = await setUp(t, () => ({ url: { env: 'CALENDAR' } }));
  home.env.CALENDAR = `webcal://127.0.0.1:${site.port}/cal/zq7.ics?k=wxv`;
  await pass('08:00', meeting('a', '09:00', '10:00', 'RRULE:FREQ=DAILY'));
  assert.equal(site.requests[0].path, '/cal/zq7.ics?k=wxv');
  const failures = [({ path }) => ({ status: 404, body: `No ${path}` }), { body: '<html>Sign in</html>' }, 'cut'];
  for (const [day, failure] of failures.entries()) {
    site.reply = failure;
    assert.deepEqual(await pass(`2026-07-0${day + 1}T08:50:00Z`), ['a']);
    const output = pass.last.stdout + pass.last.stderr;
    assert.match(output, /stale/);
    assert.doesNotMatch(output, /zq7|wxv/);
  }
  await pass('2026-07-04T08:00:00Z', meeting('a', '09:00', '10:00'));
  assert.equal(pass.last.code, 0);
  for (const name of readdirSync(home.dir).filter((each) => /\.(db|log)/.test(each))) {
    assert.doesNotMatch(readFileSync(home.path(name), 'latin1'), /zq7|wxv/, name);
  }
});

test('at an edited address, what is due fires only if it is the same calendar', async (t) => {
  const { site, home, pass, heldBack } = await setUp(t);
  const known = meeting('known', '15:00', '16:00');
  await pass('08:00', known);
  home.configure(config({ url: `${site.url}/moved` }));
  assert.deepEqual(await pass('08:55', known, meeting('news', '09:00', '10:00')), ['news']);
  home.configure(config({ url: `${site.url}/other` }));
  assert.deepEqual(await pass('09:55', meeting('due', '10:00', '11:00'), meeting('later', '12:00', '13:00')), []);
  assert.match(heldBack().join(), /source was edited/);
  assert.deepEqual(await pass('11:50'), ['later']);
});

test('reminders come whatever `every` is, and while the server hangs', async (t) => {
  const { site, home, pass } = await setUp(t, ({ url }) => ({ url, every: '1d', before: '0s' }));
  await pass('08:00', event('first', 'DTSTART:20260601T090002Z'), event('second', 'DTSTART:20260601T090007Z'));
  site.reply = 'hang';
  await home.start(at(today('09:00')));
  await until(() => home.lines('log.txt').length === 2, 'both reminders', { timeout: 25_000 });
  const early = home.sql('items.db', 'SELECT * FROM items WHERE received < time');
  assert.deepEqual([home.lines('log.txt'), early], [['first', 'second'], []]);
});

test('a file is read as soon as it changes, and `test` names its next event', async (t) => {
  const home = createHome(t, config({ path: 'it.ics', every: '1d' }));
  home.write('it.ics', calendarOf());
  await home.start();
  await until(async () => (await home.component('it')).last_success);
  home.write('it.ics', calendarOf(event('Dentist', `DTSTART:${stamp(Date.now() + 300_000)}`)));
  await until(() => home.lines('log.txt').length === 1);
  assert.match((await home.ok('test', 'it')).stdout, /next event is "Dentist"/);
});

test('wrong settings name their key', async (t) => {
  const wrong = [[{}, /`url` or `path`/], [{ url: 'http://127.0.0.1/a', path: 'a' }, /not both/], [{ url: 'ftp://127.0.0.1/a' }, /https/], [{ path: 'a', timezone: 'Berlin' }, /not a time zone/]];
  for (const [keys, message] of wrong) {
    const { code, stdout, stderr } = await createHome(t, config(keys)).run('check');
    assert.equal(code, 2);
    assert.match(stdout + stderr, message);
  }
});
