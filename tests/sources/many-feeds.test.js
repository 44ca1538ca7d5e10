// Hundreds of feeds in a process that may have only 256 files open.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';

import { binary, createHome, feedOf, log, mockHttp, rule, source, until } from '../support/index.js';

/** Lowers the hard limit too, so that Waybill cannot raise it. */
const limited = (home, command) => home.spawn(['-c', `ulimit -n 256 && exec "$0" ${command}`, binary()], { program: 'sh' });
/** On a loopback address of their own, so that none takes a port that another test has just found free. */
const servers = (t, answer) =>
  Promise.all(
    Array.from({ length: 300 }, async () => {
      const server = createServer((_, response) => answer(response)).listen(0, '127.0.0.2');
      await once(server, 'listening');
      t.after(() => server.close().closeAllConnections());
      return { url: `http://127.0.0.2:${server.address().port}` };
    }),
  );
const feeds = (urls) => urls.map((url, index) => source(`feed${index}`, { type: 'feed', url })).join('');

test('300 feeds on 300 hosts are all read', async (t) => {
  const sites = await servers(t, (response) => setTimeout(() => response.end(JSON.stringify(feedOf('one').json)), 200));
  const home = createHome(t, feeds(sites.map(({ url }) => url)));
  const { code, stdout } = await limited(home, 'run --once').exited;
  assert.equal(code, 0, stdout);
  assert.deepEqual(home.sql('items.db', 'SELECT count(*) AS count FROM items'), [{ count: 300 }]);
});

test('a healthy feed is read again and again before any of 400 that hang has timed out', async (t) => {
  const titles = ['old'];
  const site = await mockHttp(t, ({ path }) => (path === '/' ? feedOf(...titles) : 'hang'));
  const hanging = [...(await servers(t, () => {})).map(({ url }) => url), ...Array.from({ length: 100 }, (_, index) => `${site.url}/${index}`)];
  const healthy = source('healthy', { type: 'feed', url: site.url, every: '1s' }) + log + rule('healthy', 'log', { text: '{{ title }}' });
  const home = createHome(t, healthy);
  limited(home, 'run');
  await until(() => site.requests.length > 0 && home.sql('items.db', 'SELECT id FROM items').length === 1);
  home.configure(healthy + feeds(hanging));
  await until(() => site.requests.some(({ path }) => path !== '/'));
  for (const title of ['one', 'two', 'three']) {
    titles.unshift(title);
    await until(() => home.lines('log.txt').includes(title));
  }
  const sources = (await home.json('status')).components.filter(({ kind }) => kind === 'source');
  const answered = sources.filter(({ last_check }) => last_check).map(({ name, state }) => [name, state]);
  assert.deepEqual(answered, [['healthy', 'running']]);
});
