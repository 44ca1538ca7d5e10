// Many feeds, a large mailbox, and a day of a typical home.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

import { chatDatabase, createHome, feedOf, log, rule, source, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { bytesWritten, handles, memory, report, timed } from './tools.js';

/** Feeds of 20 entries, ten to each loopback address. `edition` moves them on by one entry. */
async function startSites(count, delay) {
  const sites = { edition: 0, requests: 0, urls: [], servers: [] };
  for (let host = 1; host <= count / 10; host++) {
    const server = createServer(async (request, response) => {
      await sleep(delay);
      const etag = `"${sites.edition}"`;
      sites.requests++;
      if (request.headers['if-none-match'] === etag) return response.writeHead(304).end();
      const titles = Array.from({ length: 20 }, (_, age) => `Post ${sites.edition + 20 - age}`);
      response.writeHead(200, { etag }).end(JSON.stringify(feedOf(...titles).json));
    });
    await once(server.listen(0, `127.0.0.${host}`), 'listening');
    sites.servers.push(server);
    sites.urls.push(...Array.from({ length: 10 }, (_, feed) => `http://127.0.0.${host}:${server.address().port}/${feed}`));
  }
  sites.names = sites.urls.map((_, index) => `feed${index}`);
  sites.config = sites.urls.map((url, index) => source(sites.names[index], { type: 'feed', url })).join('');
  sites.close = () => sites.servers.forEach((server) => server.close().closeAllConnections());
  return sites;
}

export async function feeds() {
  const sites = await startSites(500, 100);
  const home = createHome(null, sites.config);
  report('500 feeds on 50 hosts, 100 ms away: first pass', (await timed(() => home.ok('run', '--once'))) / 1000, 's');
  assert.equal((await home.json('audit')).baseline, 10_000);
  const hub = await home.start();
  await until(() => sites.requests === 1000);
  await sleep(1000);
  const before = bytesWritten(hub.pid);
  report('  unchanged pass', (await timed(async () => (await home.ok('recheck'), until(() => sites.requests === 1500)))) / 1000, 's');
  report('  written in it', (bytesWritten(hub.pid) - before) / 1024, 'KiB');
  await home.close();
  sites.close();
}

export async function mailbox() {
  const mail = await startMail(null);
  await mail.imap.fill({ count: 50_000 });
  const home = createHome(null, source('inbox', mail.imapKeys()));
  const [hub, progress] = [await home.start(), new Set()];
  const isDone = async () => {
    const inbox = await home.component('inbox');
    progress.add(inbox.progress);
    return inbox.last_success && !inbox.progress;
  };
  report('first sync of 50,000 mails', (await timed(() => until(isDone, 'the sync', { timeout: 900_000, every: 250 }))) / 1000, 's');
  report('  peak RSS', memory(hub.pid, 'VmHWM'), 'MiB');
  report('  progress texts seen', progress.size - 1);
  assert.equal((await home.json('audit')).baseline, 50_000);
  await home.close();
  const counts = await until(async () => (await mail.imap.log()).match(/(?<=body_count=)\d+/g));
  report('  bodies downloaded', counts.reduce((sum, count) => sum + Number(count), 0));
  await mail.close();
}

/** A day's 96 rounds of polling, without the waits between them. */
export async function day() {
  const [sites, mail, home] = [await startSites(100, 0), await startMail(null), createHome(null)];
  const receive = chatDatabase(home.path('chat.db'));
  const others = source('inbox', mail.imapKeys()) + source('texts', { type: 'imessage', path: 'chat.db', allow: ['*'] });
  home.configure(sites.config + others + log + rule([...sites.names, 'inbox', 'texts'], 'log', { name: 'All', text: 'item' }));
  await home.ok('run', '--once');
  const hub = await home.start();
  await until(() => sites.requests === 200);
  for (let round = 1; round <= 96; round++) {
    sites.edition += round % 8 === 0;
    await mail.deliver({ text: 'A line of a mail.\r\n'.repeat(2000) });
    receive('+12025550100', 'A message');
    await home.ok('recheck');
    await until(() => sites.requests >= 200 + round * 100 && home.lines('log.txt').length === 2 * round + 100 * sites.edition);
    if (round % 24 > 0) continue;
    // A real day has quiet spells, in which the stores give up their page caches.
    await sleep(35_000);
    const { threads, files } = handles(hub.pid);
    report(`a typical home after ${round / 4} h: ${threads} threads, ${files} open files, RSS`, memory(hub.pid), 'MiB');
  }
  await Promise.all([home.close(), mail.close(), sites.close()]);
}
