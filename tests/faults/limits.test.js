import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { createHome, log, mockHttp, outbox, rule, source, until } from '../support/index.js';

const peakMegabytes = ({ pid }) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1]) / 1024;

test('a huge line, deep nesting and a feed that unpacks to 300 MB are refused, and what follows goes', async (t) => {
  const bomb = Buffer.concat([gzipSync(Buffer.alloc(300 << 20, ' '), { level: 1 })]);
  const site = await mockHttp(t, { headers: { 'content-encoding': 'gzip' }, body: bomb });
  const home = createHome(t, outbox() + source('blog', { type: 'feed', url: site.url }) + log + rule('relay', 'log'));
  home.append('outbox.jsonl', { text: 'x'.repeat(200 << 20) }, `{"text": "deep", "a": ${'['.repeat(100_000)}`, { text: 'after' });
  const hub = await home.start();
  await until(() => home.lines('log.txt').includes('after'));
  await until(async () => /20 MB/.test((await home.component('blog')).reasons[0].cause));
  const [, deep, huge] = await home.json('items');
  assert.deepEqual([deep.reason, huge.reason], ['unreadable', 'unreadable']);
  assert.match(huge.detail, /1 MB/);
  assert.ok(peakMegabytes(hub) < 150, `${peakMegabytes(hub)} MB`);
});

test('a template that would never end holds its item and says so', async (t) => {
  const endless = '{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}';
  const home = createHome(t, outbox() + log + rule('relay', 'log', { text: `{% if text == 'bad' %}${endless}{% endif %}{{ text }}` }));
  home.append('outbox.jsonl', { text: 'bad' }, { text: 'good' });
  assert.match((await home.run('run', '--once')).stdout, /A rule failed/);
  assert.deepEqual([home.lines('log.txt'), (await home.json('items')).map(({ state }) => state)], [['good'], ['queued', 'held']]);
});
