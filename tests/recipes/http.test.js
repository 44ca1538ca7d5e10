// The recipes of the manual that call a web API.

import assert from 'node:assert/strict';
import { readdirSync, utimesSync } from 'node:fs';
import { test } from 'node:test';

import { formOf } from '../support/files.js';
import { createHome, mockHttp, until } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';
import { startMail } from '../support/mail.js';
import { recipe } from '../support/recipes.js';

const TASKS = 'Turn mail into tasks';
const SCANS = 'Name, upload and move a scan';
const CREATED = { json: { id: '6X7rM8997g3RQmvh' } };

async function tasks(t, mail, mailbox = 'INBOX') {
  const api = await mockHttp(t, CREATED);
  const inbox = { host: '127.0.0.1', port: mail.imapTlsPort, user: mail.user, password: mail.password, ca_file: mail.caFile, mailbox };
  const config = (token) => recipe(TASKS, { 'sources.inbox': inbox, 'destinations.tasks': { url: `${api.url}/api/v1/tasks`, token } });
  const home = createHome(t, config('first-token'));
  await home.ok('run', '--once');
  const write = (subject) => mail.deliver({ from: 'me@example.org', subject, text: 'Before "Friday"', mailbox });
  return { api, home, config, write };
}

/** Does what a person does about each doubt after a kill. `arrived` tells whether its request is at the service. */
async function settleDoubts(home, arrived) {
  await home.run('run', '--once');
  for (let dead; (dead = await home.json('dead')).length > 0; await home.run('run', '--once')) {
    for (const job of dead) {
      assert.equal(job.state, 'in_doubt', job.error);
      await home.ok(job.next_attempt === null && arrived(job) ? 'arrived' : 'retry', job.id);
    }
  }
  assert.equal((await home.json('audit')).unaccounted, 0);
  assert.deepEqual((await home.json('jobs')).filter(({ state }) => state !== 'delivered'), []);
}

test(TASKS, async (t) => {
  const { api, home, config, write } = await tasks(t, await startMail(t));
  assert.deepEqual((await home.json('check')).warnings, []);
  api.script.push({ status: 429, headers: { 'retry-after': '1' } }, CREATED, { json: { error: 'Project is full' } }, { status: 401 });
  for (const subject of ['TODO: Pay the bill', 'Todoist news', 'todo Call Sam', 'TODO Book a room', 'TODO']) await write(subject);
  const hub = await home.start();
  const states = async () => (await home.json('jobs')).map(({ state }) => state).reverse().join();
  await until(async () => (await states()) === 'delivered,refused,refused,blocked', states);
  const [waited, { at, json, headers }] = api.requests;
  assert.ok(at - waited.at >= 1000);
  assert.deepEqual([json.content, json.description.trim(), json.priority, headers.authorization], ['Pay the bill', 'Before "Friday"', 2, 'Bearer first-token']);
  const [rejected, inside] = await home.json('dead');
  assert.match(inside.error, /Project is full/);
  assert.match(rejected.error, /rejected the credentials/);
  assert.deepEqual([rejected.needs_human, api.requests.length], [true, 4]);

  await hub.stop();
  home.configure(config('second-token'));
  await home.ok('retry', '--to', 'tasks');
  assert.equal(await states(), 'delivered,delivered,delivered,delivered');
  assert.deepEqual(api.requests.slice(4).map(({ json, headers }) => `${json.content} ${headers.authorization}`), ['Call Sam', 'Book a room', 'TODO'].map((task) => `${task} Bearer second-token`));
});

test(`${TASKS}: a kill at any point loses no task and makes none twice`, async (t) => {
  const mail = await startMail(t);
  await killAtEachPoint(t, async (killable, point) => {
    await mail.imap.create({ mailbox: `Box${point}` });
    const { api, home, write } = await tasks(t, mail, `Box${point}`);
    for (const subject of ['TODO one', 'TODO two']) await write(subject);
    await killable(home, 'run', '--once');
    await settleDoubts(home, ({ id }) => api.requests.some(({ headers }) => headers['idempotency-key'] === id));
    assert.deepEqual(api.requests.map(({ json }) => json.content).sort(), ['one', 'two']);
  });
});

async function scans(t) {
  const [tika, model, paperless] = await Promise.all(
    [{ body: '\nTotal due: 12.00\n' }, { json: { choices: [{ message: { content: 'Invoice' } }] } }, { json: 'a-task-id' }].map((reply) => mockHttp(t, reply)),
  );
  const config = recipe(SCANS, {
    'sources.scans': { settle: '0s', backfill: true },
    'destinations.read': { url: `${tika.url}/tika/form` },
    'destinations.kind': { url: model.url },
    'destinations.paperless': { url: `${paperless.url}/api/documents/post_document/` },
  });
  const home = createHome(t, config.replace('{ keyring = "paperless" }', '"Token sesame"'), { env: { TZ: 'UTC' } });
  home.env.HOME = home.dir;
  home.write('Scans/scan0001.pdf', '%PDF scan');
  utimesSync(home.path('Scans/scan0001.pdf'), new Date('2026-03-01T12:00Z'), new Date('2026-03-01T12:00Z'));
  const places = () => ['Scans', 'Documents/Filed'].map((folder) => (home.exists(folder) ? readdirSync(home.path(folder)) : []));
  return { tika, model, paperless, home, places };
}

const [WAITING, FILED] = [[['scan0001.pdf'], []], [[], ['2026-03-01 Invoice.pdf']]];

test(SCANS, async (t) => {
  const { tika, model, paperless, home, places } = await scans(t);
  assert.deepEqual((await home.json('check')).warnings, []);
  paperless.script.push({ status: 503 }, { status: 403 }, 'cut');
  await home.run('run', '--once');
  for (const state of ['retrying', 'refused', 'in_doubt']) {
    const [upload, ...others] = await home.json('dead');
    assert.deepEqual([upload.destination, upload.state, others, places()], ['paperless', state, [], WAITING]);
    await home.run('retry', upload.id);
    await home.run('run', '--once');
  }
  assert.deepEqual([places(), home.read('Documents/Filed/2026-03-01 Invoice.pdf')], [FILED, '%PDF scan']);
  const { title, document } = await formOf(paperless.requests.at(-1));
  assert.deepEqual([title, document.type, `${document.bytes}`], ['2026-03-01 Invoice', 'application/pdf', '%PDF scan']);
  assert.deepEqual([`${(await formOf(tika.requests[0])).upload.bytes}`, tika.requests.length, model.requests.length], ['%PDF scan', 1, 1]);
  assert.match(model.requests[0].json.messages[1].content, /Total due/);
});

test(`${SCANS}: a kill at any point uploads it once, and never moves it first`, (t) =>
  killAtEachPoint(t, async (killable) => {
    const { paperless, home, places } = await scans(t);
    const atUpload = [];
    paperless.reply = () => (atUpload.push(places()), { json: 'a-task-id' });
    await killable(home, 'run', '--once');
    await settleDoubts(home, () => paperless.requests.length > 0);
    assert.deepEqual([atUpload, places(), home.read('Documents/Filed/2026-03-01 Invoice.pdf')], [[WAITING], FILED, '%PDF scan']);
  }));
