// The `page` and `json` sources, against loopback sites.

import assert from 'node:assert/strict';
import { copyFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';

import { createHome, log, mockHttp, rule, source, until } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';

const html = (body, headers) => ({ body, headers: { 'content-type': 'text/html', ...headers } });
const price = (text, headers) => html(`<title>Kettle</title><p class="price">${text}</p>`, headers);
const redirect = (location, page, status = 302) => ({ path }) => (path === location ? page : { status, headers: { location } });

/** `pass(reply)` runs once against that reply, and gives what fired. `pass.said` is what the run printed. */
async function setUp(t, keys, text = '{{ title or text }}') {
  const [site, home] = [await mockHttp(t), createHome(t)];
  const configure = (more) => home.configure(source('it', { url: `${site.url}/item`, ...keys, ...more }) + log + rule('it', 'log', { text }));
  configure();
  async function pass(reply) {
    site.reply = reply ?? site.reply;
    const before = home.lines('log.txt').length;
    const { stdout, stderr, code } = await home.run('run', '--once');
    Object.assign(pass, { said: stdout + stderr, code });
    return home.lines('log.txt').slice(before);
  }
  const contents = () => home.sql('items.db', 'SELECT content FROM contents ORDER BY item').map(({ content }) => JSON.parse(content));
  return { site, home, configure, pass, contents };
}

const PAGE = { type: 'page', select: '.price' };
const LIST = { type: 'json', select: '/items', id: '/id' };
const list = (...items) => ({ json: { items } });
const named = (...ids) => list(...ids.map((id) => ({ id, title: `#${id}` })));

test('page: a change back is a change, also after content is pruned and a store is restored', async (t) => {
  const { home, pass } = await setUp(t, PAGE, '{{ fields.before }} to {{ text }}');
  await pass(price('A'));
  home.sql('items.db', `VACUUM INTO '${home.path('old.db')}'`);
  assert.deepEqual([await pass(price('B')), await pass(), await pass(price('A'))], [['A to B'], [], ['B to A']]);
  home.sql('items.db', 'DELETE FROM contents', { write: true });
  assert.deepEqual([await pass(price('B')), await pass(price('A'))], [['A to B'], ['B to A']]);

  for (const name of ['items.db-wal', 'items.db-shm']) rmSync(home.path(name), { force: true });
  copyFileSync(home.path('old.db'), home.path('items.db'));
  assert.deepEqual([await pass(), await pass(price('B')), await pass(price('A'))], [[], ['A to B'], ['B to A']]);
});

test('page: a kill at any point neither loses a change nor makes two items of it', async (t) => {
  await killAtEachPoint(t, async (killable) => {
    const { site, home, pass } = await setUp(t, PAGE);
    await pass(price('A'));
    site.reply = price('B');
    await killable(home, 'run', '--once');
    await pass();
    assert.deepEqual((await home.json('jobs')).map(({ text }) => text), ['B']);
  });
});

test('page: the selection is the words that a reader sees', async (t) => {
  const { home, pass, contents } = await setUp(t, { type: 'page', select: 'div, meta[itemprop]' });
  const page = (stock, noise) => `<meta charset="windows-1252"><meta itemprop="price" content="9.50"><div>Caf\xe9${noise}au&nbsp;lait
    <script>t = "${noise}"</script><style>p {}</style><!-- ${noise} --><template>${noise}x</template><div>inner</div></div><div><b>${stock}</b> left</div>`;
  await pass(html(Buffer.from(page(3, ' '), 'latin1')));
  assert.deepEqual(await pass(html(page(3, '\n\t '), { 'content-type': 'text/html; charset=UTF-8' })), []);
  await pass(html(Buffer.from(page(2, ' '), 'latin1')));
  const { text, fields } = contents().at(-1);
  assert.deepEqual([text, fields], ['9.50\nCafé au lait\ninner\n2 left', { before: '9.50\nCafé au lait\ninner\n3 left', diff: '- 3 left\n+ 2 left' }]);
  assert.match((await home.ok('test', 'it')).stdout, /Selected now: 9\.50/);
});

test('page: what is not the page is a reason, and neither a value nor the end of the old one', async (t) => {
  const { pass, configure, contents } = await setUp(t, PAGE);
  await pass(price('10'));
  const other = '<p class="price">5</p>';
  for (const [reply, cause] of [
    [html('<p>Redesigned</p>'), /"\.price" matches nothing/],
    [price('<script>fill()</script>'), /nothing with any text/],
    [{ ...price('5'), status: 500 }, /trouble of its own/],
    [{ ...price('5'), status: 401 }, /rejected/],
    [html(`<title>Page not found | Shop</title>${other}`), /an error page/],
    [html(`<h1>Please sign in</h1>${other}`), /a sign-in page/],
    [html(`<input type="PASSWORD">${other}`), /a sign-in page/],
    [price('Log in to see the price'), /a sign-in page/],
    [redirect('/users/sign_in?next=item', price('5')), /a sign-in page/],
    [redirect('/', price('5'), 301), /another page/],
    [redirect('/sorry', price('5')), /another page/],
    [html('<div>'.repeat(200_000)), /nested deeper/],
    [price('x '.repeat(600_000)), /limit of 1 MB/],
  ]) {
    assert.deepEqual([await pass(reply), pass.code], [[], 1], cause.source);
    assert.match(pass.said, cause);
  }
  assert.deepEqual([await pass(price('10')), pass.code, contents().length], [[], 0, 1]);
  configure({ accept_any: true });
  assert.deepEqual(await pass(redirect('/sorry', price('5'))), ['5']);
});

test('page: a sign-in box or a redirect that was always there hides no change', async (t) => {
  const boxed = await setUp(t, PAGE);
  await boxed.pass(price('1<input type="password">'));
  assert.deepEqual(await boxed.pass(price('2<input type="password">')), ['2']);
  const latest = await setUp(t, PAGE);
  await latest.pass(redirect('/v1', price('1')));
  assert.deepEqual(await latest.pass(redirect('/v2', price('2'))), ['2']);
});

test('page: a link to sign in that was always there hides no change, and one that appears is a reason', async (t) => {
  const { pass } = await setUp(t, { type: 'page' });
  const shop = (menu, stock) => html(`<div>${menu}</div><p>${stock}</p>`);
  await pass(shop('Login', 'Sold out'));
  assert.deepEqual(await pass(shop('Login', 'In stock')), ['Login', 'In stock']);
  assert.deepEqual(await pass(shop('My account', 'In stock')), ['My account', 'In stock']);
  assert.deepEqual(await pass(shop('Login', 'Ask us')), []);
  assert.match(pass.said, /a sign-in page/);
});

test('page: without `select`, a bare error and a picture are reasons, and plain text stays text', async (t) => {
  const { pass } = await setUp(t, { type: 'page' }, '{{ fields.diff }}');
  const plain = (body) => ({ body, headers: { 'content-type': 'text/plain' } });
  await pass(plain('Owner\r\nann <ann@example.org>\r\n'));
  for (const [reply, cause] of [
    [plain('Service Unavailable'), /an error page/],
    [html('<h2>Error</h2><p>The database is down'), /an error page/],
    [{ body: Buffer.from([0x89, 0x50, 0, 1]), headers: { 'content-type': 'image/png' } }, /neither HTML nor text/],
  ]) {
    assert.deepEqual(await pass(reply), []);
    assert.match(pass.said, cause);
  }
  assert.deepEqual(await pass(plain('Owner\nann <ann@example.net>\n')), ['- ann <ann@example.org>', '+ ann <ann@example.net>']);
});

test('page: "not modified" hides no fault, no sign-in page and no edit', async (t) => {
  const { site, home, pass, configure, contents } = await setUp(t, { ...PAGE, every: '1s' });
  const conditional = (page) => ({ headers }) => (headers['if-none-match'] ? { status: 304 } : page);
  const good = conditional(price('10', { etag: '"1"' }));
  await pass(good);
  assert.deepEqual([await pass(), pass.code, site.requests.at(-1).status], [[], 0, 304]);
  await pass((request) => (request.path === '/login' ? conditional(price('5'))(request) : { status: 302, headers: { location: '/login' } }));
  assert.match(pass.said, /sign-in page/);

  configure({ select: 'title' });
  assert.deepEqual([await pass(good), contents().at(-1).text], [[], 'Kettle']);
  assert.match(pass.said, /saved without running rules/);

  site.script.push(html('<p>Broken</p>'));
  site.reply = conditional(html('<p>Broken</p>'));
  const asked = site.requests.length;
  await home.start();
  await until(() => site.requests.length > asked + 2);
  assert.match(JSON.stringify((await home.component('it')).reasons), /matches nothing/);
});

test('page: an edited address with the same value goes on, and keys stay out of its link', async (t) => {
  const { site, pass, configure, contents } = await setUp(t, PAGE);
  await pass(price('10'));
  configure({ url: `${site.url}/new?size=2&token=sesame` });
  assert.deepEqual([await pass(), pass.code, await pass(price('9'))], [[], 0, ['9']]);
  assert.equal(contents().at(-1).url, `${site.url}/new?size=2`);
});

test('headers go to their own server alone, and are blanked in its errors', async (t) => {
  const { home, pass } = await setUp(t, { type: 'json', headers: { 'X-Key': { env: 'KEY' }, Cookie: 'id=1' } });
  home.env.KEY = 'open-sesame';
  const [other, seen] = [await mockHttp(t, { json: 1 }), []];
  await pass(({ path, headers }) => {
    seen.push([headers['x-key'], headers.cookie]);
    return { status: 307, headers: { location: path === '/item' ? '/next' : `${other.url}/item`, 'set-cookie': 'a=b; Path=/next' } };
  });
  assert.deepEqual(seen, [['open-sesame', 'id=1'], ['open-sesame', 'id=1; a=b']]);
  assert.deepEqual([other.requests[0].headers['x-key'], other.requests[0].headers.cookie], [undefined, undefined]);
  await pass({ status: 403, body: 'open-sesame is wrong' });
  assert.match(pass.said, /refused access/);
  assert.doesNotMatch(pass.said, /sesame/);
});

test('json: a value changes by what it means, and not by how it is written', async (t) => {
  const { home, pass } = await setUp(t, { type: 'json', select: '/a~1b/0' }, '{{ fields.before | tojson }} to {{ fields.value | tojson }}');
  const value = (json, more = '') => ({ body: `\ufeff{${more}"a/b": [${json}]}` });
  await pass(value('{"x": 1, "y": 0.1}'));
  assert.deepEqual([await pass(value('{"y":0.10,"x":1.0}')), (await pass(value('2'))).length], [[], 1]);
  assert.deepEqual([await pass(value('null')), await pass(value('2'))], [['2 to null'], ['null to 2']]);
  for (const [reply, cause] of [[{ json: { error: 'x' } }, /matches nothing/], [html('<p>Hello</p>'), /not JSON/], [{ body: '{"a/b": [' }, /as JSON/], [value('null', '"errors": [1], '), /an error page/], [{ body: '['.repeat(9999) }, /as JSON/]]) {
    assert.deepEqual([await pass(reply), pass.code], [[], 1]);
    assert.match(pass.said, cause);
  }
  assert.match((await home.run('test', 'it')).stdout, /as JSON/);
});

test('json: each new element of a list fires once', async (t) => {
  const { home, pass, contents } = await setUp(t, LIST);
  await pass(list());
  assert.deepEqual([await pass(named(1, 2)), await pass(list()), await pass(named('2', 3))], [['#1', '#2'], [], ['#3']]);
  assert.deepEqual(await pass(list({ id: 3, title: 'edited' })), []);
  const long = ['9007199254740992', '9007199254740993', '123456789012345678901234567890', '123456789012345678901234567891'];
  await pass({ body: `{"items": [{"id": 3}, ${long.map((id) => `{"id": ${id}}`)}]}` });
  assert.deepEqual(home.lines('log.txt').slice(3).map((line) => line.match(/\d+/)[0]), long);
  assert.deepEqual([pass.code, contents()[0].fields], [0, { id: 1, title: '#1' }]);
  assert.match((await home.ok('test', 'it')).stdout, /Elements selected now: 5/);
});

test('json: odd elements are recorded once, and block no other', async (t) => {
  const { home, pass } = await setUp(t, LIST);
  await pass(named(1));
  const odd = (round) => list({ id: 1, title: `twin ${round}` }, { id: 1, title: '#1' }, { title: 'no id' }, 7, { id: 2, title: '#2' }, { id: 2, title: '#2' });
  assert.deepEqual([await pass(odd(1)), await pass(odd(2))], [['#2'], []]);
  const items = (await home.json('items')).reverse().map(({ title, text, state }) => `${title ?? text} ${state}`);
  assert.deepEqual(items, ['#1 baseline', 'twin 1 baseline', 'no id dropped', '7 dropped', '#2 queued']);
  await pass(list({ key: 1 }));
  assert.match(pass.said, /No element of the list has an id at "\/id"/);
  await pass({ json: { items: {} } });
  assert.match(pass.said, /not a list/);

  const plain = await setUp(t, { type: 'json', id: '' }, '{{ fields.value }}');
  await plain.pass({ json: ['a'] });
  assert.deepEqual(await plain.pass({ json: ['a', 'b', 3] }), ['b', '3']);
});

test('json: a long list is baseline to its end, and an edit follows what overlaps', async (t) => {
  const { site, home, pass, configure } = await setUp(t, LIST);
  assert.deepEqual(await pass(named(...Array(1200).keys())), []);
  assert.equal((await home.json('audit')).baseline, 1200);
  configure({ url: `${site.url}/moved` });
  assert.deepEqual([await pass(named(5, 2000)), pass.code], [['#2000'], 0]);
  assert.deepEqual(await pass(named(2001, 2002)), ['#2001', '#2002']);
  assert.match(pass.said, /may have been missed/);

  configure({ url: `${site.url}/another` });
  const another = (...ids) => list(...ids.map((id) => ({ id, title: `other ${id}` })));
  assert.deepEqual(await pass(another(1)), []);
  assert.match(pass.said, /saved without running rules/);
  assert.deepEqual(await pass(another(1, 2)), ['other 2']);
});

test('`number` takes the decimal mark, which is checked beforehand', async (t) => {
  const { pass } = await setUp(t, PAGE, "{{ text | number(',') + 1 }}");
  await pass(price('5 €'));
  assert.deepEqual(await pass(price('1.299 €')), ['1300']);
  const wrong = await setUp(t, PAGE, "{{ text | number('de') }}");
  const { code, stdout, stderr } = await wrong.home.run('check');
  assert.equal(code, 2);
  assert.match(stdout + stderr, /takes the decimal mark/);
});

test('wrong settings name their key', async (t) => {
  for (const [keys, message] of [[{ type: 'page', select: 'p[' }, /not a CSS selector/], [{ type: 'json', select: 'a.b[0]' }, /"\/a\/b\/0"/], [{ type: 'json', headers: { '"a b"': 'c' } }, /not a header name/]]) {
    const { code, stdout, stderr } = await createHome(t, source('it', { url: 'http://127.0.0.1/', ...keys })).run('check');
    assert.equal(code, 2);
    assert.match(stdout + stderr, message);
  }
});
