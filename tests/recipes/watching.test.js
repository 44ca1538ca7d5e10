// Recipes of the manual that watch a page or a calendar, with a real ntfy as the phone.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { at, calendarOf, event } from '../support/calendars.js';
import { createHome, mockHttp, until } from '../support/index.js';
import { startNtfy, withoutNtfy } from '../support/ntfy.js';
import { recipe } from '../support/recipes.js';

async function setUp(t, name) {
  const [site, ntfy] = [await mockHttp(t), await startNtfy(t)];
  const home = createHome(t, recipe(t.name, { [`sources.${name}`]: { url: `${site.url}/it` }, 'destinations.phone': { url: `${ntfy.url}/phone` } }));
  return { site, home, heard: async () => (await ntfy.messages('phone')).map(({ message }) => message) };
}

test('Hear when a price falls', { skip: withoutNtfy }, async (t) => {
  const { site, home, heard } = await setUp(t, 'laptop');
  const costs = async (...prices) => {
    for (const price of prices) {
      site.reply = { body: `<h1>Laptop 14</h1><span class="price">${price}</span>` };
      await home.ok('run', '--once');
    }
    return heard();
  };
  const message = (price) => `The laptop costs ${price} now: ${site.url}/it`;
  assert.deepEqual(await costs('1.299,00 €', 'Sold out', '500,00 €'), []);
  assert.deepEqual(await costs('499,99 €', '499,99 €', '450,00 €'), [message('499,99 €')]);
  assert.deepEqual(await costs('520,00 €', '499,99 €'), [message('499,99 €'), message('499,99 €')]);

  site.reply = { body: '<span class="price">1.299 €</span>' };
  assert.match((await home.run('run', '--once')).stdout, /cannot tell whether the mark/);
  assert.equal((await heard()).length, 2);
});

test('Be reminded of meetings', { skip: withoutNtfy }, async (t) => {
  const { site, home, heard } = await setUp(t, 'meetings');
  const weekly = ['DTSTART;TZID=Europe/Berlin:20260105T090000', 'DURATION:PT30M', 'RRULE:FREQ=WEEKLY;BYDAY=MO', 'LOCATION:Room 4'];
  site.reply = { body: calendarOf(event('Planning', ...weekly), event('Birthday', 'DTSTART;VALUE=DATE:20260323')) };
  const inBerlin = (time) => ({ env: { ...at(time).env, TZ: 'Europe/Berlin' } });
  await home.ok('run', '--once', inBerlin('2026-03-20T12:00:00Z'));

  // Berlin's clocks go forward on 29 March.
  for (const [week, due] of ['2026-03-23T07:50:00Z', '2026-03-30T06:50:00Z'].entries()) {
    await home.ok('run', '--once', inBerlin(new Date(due) - 60_000));
    assert.equal((await heard()).length, week);
    const hub = await home.start(inBerlin(new Date(due) - 3000));
    await until(async () => (await home.json('audit')).jobs.delivered > week, 'the reminder', { every: 500 });
    await hub.stop();
  }
  assert.deepEqual(await heard(), ['Planning at 09:00 Room 4', 'Planning at 09:00 Room 4']);
});
