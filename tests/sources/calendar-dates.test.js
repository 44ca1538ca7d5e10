// Which occurrences a calendar has. A long `before` makes all of them due at once.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { at, calendarOf, event } from '../support/calendars.js';
import { corpus, createHome, source } from '../support/index.js';

/** The items of the events that start within `days` of `from`, earliest first, and the source's reasons. */
async function read(t, file, { from = '2026-01-01T00:00:00Z', days = 365, timezone = 'UTC' } = {}) {
  const home = createHome(t, source('it', { type: 'calendar', path: 'it.ics', before: `${days}d`, timezone }));
  home.write('it.ics', file);
  const { stdout } = await home.run('run', '--once', '--json', at(from));
  const items = (await home.json('items', '--limit', '0')).reverse();
  const reasons = JSON.parse(stdout).components.find(({ name }) => name === 'it').reasons;
  return { home, items, reasons: JSON.stringify(reasons) };
}

/** `cases` gives each title its event's lines and its expected starts in 2026, as `MM-DDThh:mm` in UTC. */
async function expectStarts(t, cases, { more = [], ...options } = {}) {
  const events = Object.entries(cases).map(([title, [lines]]) => event(title, ...lines.split('|')));
  const { items, reasons } = await read(t, calendarOf(...more, ...events), options);
  const starts = (name) => items.filter(({ title }) => title === name).map(({ time }) => time?.slice(5, 16)).join(' ');
  const each = (pick) => Object.fromEntries(Object.entries(cases).map(([title, [, expected]]) => [title, pick(title, expected)]));
  assert.deepEqual(each(starts), each((_, expected) => expected));
  assert.equal(reasons, '[]');
}

const folder = join(corpus, 'calendars');
test('public calendars give their expected occurrences', { skip: !existsSync(folder) && 'no corpus' }, async (t) => {
  for (const [name, { from, until, occurrences }] of Object.entries(JSON.parse(readFileSync(join(folder, 'expected.json'))))) {
    const { items } = await read(t, readFileSync(join(folder, name)), { from, days: (new Date(until) - new Date(from)) / 864e5 });
    const found = items.filter(({ time }) => time >= from).map(({ time, title }) => `${time} ${title}`);
    assert.deepEqual(found.sort(), occurrences.map(([time, title]) => `${time} ${title.trim()}`).sort(), name);
  }
});

const BERLIN = 'DTSTART;TZID=Europe/Berlin:';

test('rules, their ends and their exceptions', (t) =>
  expectStarts(t, {
    'clock change': [`${BERLIN}20260322T090000|RRULE:FREQ=WEEKLY;COUNT=2`, '03-22T08:00 03-29T07:00'],
    'skipped hour': [`${BERLIN}20260328T023000|RRULE:FREQ=DAILY;COUNT=3`, '03-28T01:30 03-29T01:30 03-30T00:30'],
    'repeated hour': [`${BERLIN}20261024T023000|RRULE:FREQ=DAILY;COUNT=3`, '10-24T00:30 10-25T00:30 10-26T01:30'],
    'until in UTC': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;UNTIL=20260602T070000Z`, '06-01T07:00 06-02T07:00'],
    'until just before': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;UNTIL=20260602T065959Z`, '06-01T07:00'],
    'until a date': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;UNTIL=20260602`, '06-01T07:00 06-02T07:00'],
    'until local': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;UNTIL=20260603T080000`, '06-01T07:00 06-02T07:00'],
    'until before the start': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;UNTIL=20260501`, ''],
    'no count': ['DTSTART:20260601T090000Z|rrule:freq=daily;COUNT=-1;UNTIL=20260602;X-A=b;', '06-01T09:00 06-02T09:00'],
    'empty rule': ['DTSTART:20260601T090000Z|RRULE:', '06-01T09:00'],
    'two rules': ['DTSTART:20260601T090000Z|RRULE:FREQ=DAILY;COUNT=2|RRULE:FREQ=WEEKLY;COUNT=2', '06-01T09:00 06-02T09:00 06-08T09:00'],
    'last working day': ['DTSTART:19990129T090000Z|RRULE:FREQ=MONTHLY;INTERVAL=4;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1', '01-30T09:00 05-29T09:00 09-30T09:00'],
    'the 31st': ['DTSTART:20000131T090000Z|RRULE:FREQ=MONTHLY;UNTIL=20260601', '01-31T09:00 03-31T09:00 05-31T09:00'],
    'birthday': ['DTSTART;VALUE=DATE:16040704|RRULE:FREQ=YEARLY', '07-04T00:00'],
    'leap day': ['DTSTART;VALUE=DATE:20000229|RRULE:FREQ=YEARLY', ''],
    'week 20': ['DTSTART:19970512T090000Z|RRULE:FREQ=YEARLY;BYWEEKNO=20;BYDAY=MO', '05-11T09:00'],
    'every other week': ['DTSTART:19700105T090000Z|RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,SU;UNTIL=20260120', '01-05T09:00 01-11T09:00 01-19T09:00'],
    'counted from long ago': ['DTSTART:20200101T090000Z|RRULE:FREQ=DAILY;BYMONTHDAY=1,-1;COUNT=146', '01-01T09:00 01-31T09:00'],
    'hours of a day': ['DTSTART:20260601T090000Z|RRULE:FREQ=HOURLY;INTERVAL=3;BYHOUR=9,15;BYDAY=MO;COUNT=3', '06-01T09:00 06-01T15:00 06-08T09:00'],
    'removed': [`${BERLIN}20260601T090000|RRULE:FREQ=DAILY;COUNT=6|EXDATE:20260601T070000Z,20260602T090000|EXDATE;VALUE=DATE:20260603|EXDATE;TZID=America/New_York:20260604T030000`, '06-05T07:00 06-06T07:00'],
    'added': [`${BERLIN}20260601T090000|RDATE:20260601T070000Z,20261201T120000Z|RDATE;VALUE=PERIOD:20260701T100000Z/PT2H`, '06-01T07:00 07-01T10:00 12-01T12:00'],
    'end before start': ['DTSTART:20260601T220000Z|DTEND:20260601T010000Z', '06-01T22:00'],
  }));

test('moved, cancelled and revised occurrences', (t) => {
  const daily = (uid) => `UID:${uid}|${BERLIN}20260327T090000|RRULE:FREQ=DAILY;COUNT=4`;
  return expectStarts(t, {
    'a': [`${daily('a')}|SEQUENCE:5`, '03-27T08:00 03-30T07:00'],
    'a, first move': ['UID:a|RECURRENCE-ID:20260328T080000Z|DTSTART:20260328T120000Z|SEQUENCE:1', ''],
    'a, second move': ['UID:a|RECURRENCE-ID;TZID=Europe/Berlin:20260328T090000|DTSTART:20260101T130000Z|SEQUENCE:2', '01-01T13:00'],
    'a, cancelled': ['UID:a|RECURRENCE-ID:20260329T070000Z|STATUS:CANCELLED', ''],
    'b': [daily('b'), '03-27T08:00'],
    'b, from now on': [`UID:b|RECURRENCE-ID;RANGE=THISANDFUTURE:20260328T080000Z|${BERLIN}20260328T110000`, '03-28T10:00 03-29T09:00'],
    'b, once more': ['UID:b|RECURRENCE-ID:20260330T070000Z|DTSTART:20260401T050000Z', '04-01T05:00'],
    'c': [daily('c'), '03-27T08:00 03-28T08:00'],
    'c, no more': ['UID:c|RECURRENCE-ID;RANGE=THISANDFUTURE:20260329T070000Z|STATUS:CANCELLED', ''],
    'd, old': [`${daily('d')}|SEQUENCE:1`, ''],
    'd, new': ['UID:d|DTSTART:20260501T090000Z|SEQUENCE:2', '05-01T09:00'],
    'no master': ['RECURRENCE-ID:20260328T080000Z|DTSTART:20260328T120000Z', '03-28T12:00'],
    'cancelled': [`${daily('e')}|STATUS:CANCELLED`, ''],
    'f, shared UID': ['UID:f|DTSTART:20260501T090000Z', '05-01T09:00'],
    'f, another': ['UID:f|DTSTART:20260501T090000Z', '05-01T09:00'],
    'g': ['UID:g|DTSTART:20260501T090000Z|RRULE:FREQ=DAILY;COUNT=2', '05-02T09:00'],
    'g, moved into the past': ['UID:g|RECURRENCE-ID:20260501T090000Z|DTSTART:20200101T090000Z', ''],
  });
});

const season = (name, start, from, to, rule) => [`BEGIN:${name}`, `DTSTART:${start}`, `TZOFFSETFROM:${from}`, `TZOFFSETTO:${to}`, `RRULE:FREQ=YEARLY;${rule}`, `END:${name}`];

test('time zones as the common programs write them', (t) => {
  const twice = (zone) => `DTSTART;TZID=${zone}:20260115T090000|RRULE:FREQ=MONTHLY;INTERVAL=6;COUNT=2`;
  const more = [
    ...['BEGIN:VTIMEZONE', 'TZID:Customized Time Zone', ...season('STANDARD', '16010101T030000', '+1030', '+0930', 'INTERVAL=1;BYDAY=1SU;BYMONTH=4')],
    ...[...season('DAYLIGHT', '16010101T020000', '+0930', '+1030', 'INTERVAL=1;BYDAY=1SU;BYMONTH=10'), 'END:VTIMEZONE'],
  ];
  return expectStarts(t, {
    'Google and Apple': [twice('America/New_York'), '01-15T14:00 07-15T13:00'],
    'Thunderbird': [twice('/mozilla.org/20050126_1/America/Argentina/Buenos_Aires'), '01-15T12:00 07-15T12:00'],
    'Evolution': [twice('/freeassociation.sourceforge.net/Europe/London'), '01-15T09:00 07-15T08:00'],
    'Outlook': [twice('Pacific Standard Time'), '01-15T17:00 07-15T16:00'],
    'older Outlook': [twice('"(UTC+01:00) Amsterdam, Berlin, Bern, Rome, Stockholm, Vienna"'), '01-15T08:00 07-15T07:00'],
    'its own zone': [twice('Customized Time Zone'), '01-14T22:30 07-14T23:30'],
    'floating': ['DTSTART:20260115T090000|RRULE:FREQ=MONTHLY;INTERVAL=6;COUNT=2', '01-15T08:00 07-15T07:00'],
    'whole days': ['DTSTART;VALUE=DATE:20260601|RRULE:FREQ=DAILY;UNTIL=20260603T220000Z|EXDATE:20260601T220000Z|EXDATE;TZID=Asia/Tokyo:20260603T000000', '05-31T22:00 06-03T22:00'],
  }, { more, timezone: 'Europe/Berlin' });
});

test('a calendar can name the zone of its floating times', (t) =>
  expectStarts(t, { floating: ['DTSTART:20260115T090000', '01-15T00:00'], day: ['DTSTART:20260115', '01-15T00:00'] }, { more: ['X-WR-TIMEZONE:Asia/Tokyo'] }));

test('an item has its end, place and texts, however the file was saved', async (t) => {
  const clean = calendarOf(
    event('Grüße\\, all', 'UID:1', `${BERLIN}20260328T120000`, 'DURATION:P1DT1H', 'LOCATION:Room 1', 'DESCRIPTION:a\\nb', 'BEGIN:VALARM', 'DESCRIPTION:alarm', 'END:VALARM'),
    event('Holiday', 'DTSTART;VALUE=DATE:20260329'),
  );
  const inU = Buffer.from(clean).indexOf('ü') + 1;
  const folded = Buffer.concat([Buffer.from(clean).subarray(0, inU), Buffer.from('\r\n '), Buffer.from(clean).subarray(inU)]);
  const lower = clean.replace(/^(BEGIN|END):.*|^[A-Z]+/gm, (name) => name.toLowerCase());
  for (const file of [clean, folded, lower, `\ufeff\n${clean.replaceAll('\r\n', '\n\n')}`, Buffer.from(`\ufeff${clean}`, 'utf16le')]) {
    const { home } = await read(t, file, { timezone: 'Europe/Berlin' });
    const contents = home.sql('items.db', 'SELECT content FROM contents ORDER BY item').map(({ content }) => JSON.parse(content));
    assert.deepEqual(contents.map(({ title, text, fields }) => [title, text ?? null, fields]), [
      ['Grüße, all', 'a\nb', { end: '2026-03-29T11:00:00Z', all_day: false, location: 'Room 1', uid: '1' }],
      ['Holiday', null, { end: '2026-03-29T22:00:00Z', all_day: true, location: null, uid: 'Holiday' }],
    ]);
  }
});

test('a bad event has a reason that can be dismissed, and blocks no other', async (t) => {
  const start = 'DTSTART:20260601T090000Z';
  const bad = [event('No start'), event('No such day', 'DTSTART:20260231T090000Z'), event('Typo', start, 'RRULE:FREQ=DAILY;UNTL=20260602')];
  const { home, items, reasons } = await read(t, calendarOf(...bad, event('Mars', 'DTSTART;TZID=Mars/Olympus:20260601T080000'), event('Good', start)));
  assert.deepEqual(items.map(({ title, state }) => `${title} ${state}`), ['Mars baseline', 'Good baseline', 'No start dropped', 'No such day dropped', 'Typo dropped']);
  const causes = home.sql('items.db', "SELECT detail FROM items WHERE reason = 'unreadable'").map(({ detail }) => detail);
  assert.match(causes.join('\n'), /no DTSTART\n.*DTSTART is not a date.*\n.*RRULE.*UNTL/);
  assert.match(reasons, /Mars\/Olympus.* is unknown/);

  const { problems } = await home.json('status');
  const notices = JSON.stringify(problems).match(/(?<="id":")n\d+/g);
  await home.ok('dismiss', ...items.slice(2).map(({ id }) => id), ...notices);
  await home.ok('run', '--once', at('2026-01-01T01:00:00Z'));
});

test('rules without end or without a match cost little, and a cut is a reason', async (t) => {
  const from1970 = (title, rule, ...more) => event(title, 'DTSTART:19700101T000000Z', `RRULE:FREQ=${rule}`, ...more);
  const never = ['YEARLY', 'MONTHLY', 'DAILY', 'HOURLY'].map((frequency) => from1970(frequency, `${frequency};BYMONTH=2;BYMONTHDAY=30`));
  const file = calendarOf(
    ...never,
    from1970('Every second', 'SECONDLY'),
    from1970('Counted', 'SECONDLY;BYSECOND=0;COUNT=4000000000'),
    from1970('Third of two', 'WEEKLY;BYDAY=MO,TU;BYSETPOS=3'),
    event('Good', 'DTSTART:20260101T120000Z'),
  );
  const { items, reasons } = await read(t, file, { days: 1 });
  const count = (name) => items.filter(({ title }) => title === name).length;
  assert.deepEqual([count('Good'), count('Every second'), items.length], [1, 5000, 5001]);
  assert.match(reasons, /more often than Waybill's limits allow.*Counted.*Every second/);
  assert.doesNotMatch(reasons, /LY|Third/);
});

test('what is no whole calendar is a reason', async (t) => {
  const whole = calendarOf(event('A', 'DTSTART:20260601T090000Z'));
  for (const [file, cause] of [['', /is empty/], ['<html>Sign in</html>', /web page/], ['a,b', /not an iCalendar/], [whole.slice(0, -20), /cut off/], [whole.padEnd(21 << 20), /20 MB/]]) {
    const { items, reasons } = await read(t, file);
    assert.match(reasons, cause);
    assert.deepEqual(items, []);
  }
});
