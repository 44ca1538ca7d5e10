// Importing another reader's folders, and putting a dead feed aside.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { corpus, createHome, feedOf, mockHttp, source, until } from '../support/index.js';

/** By the name of the source. */
const tagsOf = (home) =>
  Object.fromEntries(home.read('waybill.toml').split('[sources.').slice(1).map((table) => [table.split(']')[0], JSON.parse(table.match(/^tags = (.*)/m)?.[1] ?? '[]')]));
const feed = (name) => `<outline text="${name}" xmlUrl="http://127.0.0.1:9/${name}"/>`;
const folder = (name, ...within) => `<outline text="${name}">\n${within.join('\n')}\n</outline>`;
async function importing(home, ...outlines) {
  home.write('feeds.opml', `<opml><body>${outlines.join('\n')}</body></opml>`);
  return (await home.ok('import', home.path('feeds.opml'))).stdout;
}

test('folders become tags, and a second import only adds', async (t) => {
  const home = createHome(t, source('mine', { type: 'feed', url: 'http://127.0.0.1:9/a', tags: 'own', every: '1h' }));
  const outlines = [
    folder('Tech', feed('a'), folder('C++', feed('b')), '<outline text="Empty" />', folder('C#', feed('c').replace('/>', '></outline>')), feed('d')),
    folder(' News &amp; "Views" ', feed('b'), feed('e').replace('text', 'description="<img src="x"/>" text')),
    folder('🎮', folder('', feed('f'))),
    folder('🌍 हिन्दी: Ünï', feed('g')),
    feed('h'),
  ];
  assert.match(await importing(home, ...outlines), /"a" is already a source, and is now tagged tech.*from = \["tag:tech","tag:news-views","tag:🎮","tag:हिन्दी-ünï","h"\]/s);
  const tags = { mine: ['own', 'tech'], b: ['tech', 'c++', 'news-views'], c: ['tech', 'c#'], d: ['tech'], e: ['news-views'], f: ['🎮'], g: ['हिन्दी-ünï'], h: [] };
  assert.deepEqual(tagsOf(home), tags);

  const before = home.read('waybill.toml');
  await importing(home, ...outlines);
  assert.equal(home.read('waybill.toml'), before);
  await importing(home, folder('TECH', feed('d'), feed('h'), feed('i')));
  assert.deepEqual([tagsOf(home), /every = "1h"/.test(home.read('waybill.toml'))], [{ ...tags, h: ['tech'], i: ['tech'] }, true]);
});

test('120 feeds in no folder need no list of names', async (t) => {
  const stdout = await importing(createHome(t, ''), ...Array.from({ length: 120 }, (_, index) => feed(`f${index}`)));
  assert.match(stdout, /Added 120 feeds.*from = \["tag:unfiled"\]/s);
});

/** How many feeds each tag gets. The first file lists one more, which is a repeat. */
const CORPUS_TAGS = {
  nnw_SubsNoTitleAttributes: { unfiled: 68, programming: 33, macintosh: 5, weblogs: 97, writers: 3 },
  plenary_Books: { books: 7 },
  plenary_France: { france: 11 },
  plenary_Japan: { japan: 8 },
  plenary_Space: { space: 7 },
};

test('the folders of real exports', { skip: !existsSync(join(corpus, 'opml')) && 'the corpus is absent' }, async (t) => {
  for (const [file, expected] of Object.entries(CORPUS_TAGS)) {
    const home = createHome(t, '');
    await home.ok('import', join(corpus, 'opml', `${file}.opml`));
    const counts = {};
    for (const tags of Object.values(tagsOf(home))) counts[tags] = (counts[tags] ?? 0) + 1;
    assert.deepEqual(counts, expected, file);
  }
});

async function feeds(t) {
  const dead = new Set(['/b', '/c']);
  const site = await mockHttp(t, ({ path }) => (dead.has(path) ? { status: 404 } : feedOf('Old')));
  const config = (pathOfB = 'b') => ['a', 'b', 'c'].map((name) => source(name, { type: 'feed', url: `${site.url}/${name === 'b' ? pathOfB : name}`, every: '1s' })).join('');
  const home = createHome(t, config());
  const troubled = async () => (await home.json('status')).problems.flatMap(({ affects }) => affects.map(({ name }) => name)).join();
  return { home, dead, config, troubled };
}

test("a problem's action puts dead feeds aside, until each works again", async (t) => {
  const { home, dead, troubled } = await feeds(t);
  const hub = await home.start();
  await until(async () => (await troubled()) === 'b,c' && (await home.component('a')).last_success);
  assert.match((await home.run('dismiss', 'feed:a')).stderr, /works, so it is not put aside/);
  assert.match((await home.run('dismiss', 'feed:x')).stderr, /no enabled feed "x"/);
  const [{ action, cause }] = (await home.json('status')).problems;
  await home.ok('dismiss', action.id);
  assert.match((await home.ok('status')).stdout, /b is put aside since .*404/);

  await hub.kill();
  const { state, reasons } = await home.component('b');
  assert.deepEqual([state, reasons.map((reason) => reason.cause)], ['degraded', [cause]]);
  await home.ok('rename', 'b', 'renamed');
  await home.ok('run', '--once');

  await home.start();
  dead.delete('/b');
  await until(async () => (await home.component('renamed')).state === 'running');
  dead.add('/b');
  await until(async () => (await troubled()) === 'renamed');
  assert.deepEqual((await home.json('status')).problems[0].action, { type: 'dismiss', id: 'feed:renamed' });
});

test('the command that a single pass prints works, and a new address is not put aside', async (t) => {
  const { home, dead, config } = await feeds(t);
  const [, command] = (await home.run('run', '--once')).stdout.match(/waybill (dismiss .*)/);
  await home.ok(...command.split(' '));
  await home.ok('run', '--once');
  assert.match((await home.component('c')).reasons[0].cause, /nothing at this address/);
  dead.add('/mistyped');
  home.configure(config('mistyped'));
  assert.match((await home.run('run', '--once')).stdout, /Affects +b\n/);
});
