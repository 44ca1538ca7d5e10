// The manual's shell examples run against the real program, and its links lead somewhere.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { test } from 'node:test';

import { binary, createHome, root } from '../support/index.js';

const FENCED = /^```(\w*)\n(.*?)^```$/gms;
const ID = /\b(?:i[0-9a-v]{16}|j[0-9a-v]{23})\b/g;
const TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/g;
const END = '--- exit status';

const read = (path) => readFileSync(resolve(root, path), 'utf8');

/** A `sh` block is one command that prints nothing. A `console` block has commands after `$ `, each with its output. */
function examplesOf(page) {
  return [...read(page).matchAll(FENCED)].flatMap(([, language, block]) => {
    if (language === 'sh') return [{ command: block, shown: '' }];
    if (language !== 'console') return [];
    return [...block.matchAll(/^\$ (.*\n)((?:(?!\$ ).*\n)*)/gm)].map(([, command, shown]) => ({ command, shown }));
  });
}

/** What the page's output stands for: any ids and times, and any lines in place of `…`. */
function patternOf(shown) {
  const literal = shown.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  const pattern = literal.replace(ID, '(\\w+)').replace(TIME, TIME.source).replace(/^…\n/gm, '(?:.*\\n)*');
  return new RegExp(`^${pattern}$`);
}

/** Types the page's examples, starting in a stand-in for a built clone. Returns how many there were. */
async function follow(t, page) {
  const home = createHome(t);
  mkdirSync(home.path('clone', 'target'), { recursive: true });
  symlinkSync(dirname(binary()), home.path('clone', 'target', 'debug'));
  // Each example has a shell of its own, which takes over the folder and the variables of the one before.
  home.write('shell', 'cd ~/clone\n');
  const env = { HOME: home.dir, CLONE: root, MAKEFLAGS: '' };
  const realIds = new Map();
  const examples = examplesOf(page);
  for (const { command, shown } of examples) {
    const script = [
      'exec 2>&1; . ~/shell',
      `trap 'echo "${END} $?"; { export -p; printf "cd %q\\n" "$PWD"; } > ~/shell' EXIT`,
      'make() { command make -n -C "$CLONE" "$@" > /dev/null; }',
      'set -e',
      command.replace(ID, (id) => realIds.get(id) ?? id),
    ];
    const { stdout } = await home.run('-c', script.join('\n'), { program: 'bash', env });
    const [printed, status] = stdout.replaceAll(home.dir, '/home/me').split(END);
    const context = `${page}: $ ${command}${printed}`;
    const [whole, ...ids] = printed.match(patternOf(shown)) ?? [];
    assert.notEqual(whole, undefined, `${context}\nThe page shows:\n${shown}`);
    assert.equal(Number(status), /not delivered/i.test(shown) ? 1 : 0, context);
    // An id that the page shows twice must be the same one both times.
    for (const [index, id] of (shown.match(ID) ?? []).entries()) {
      assert.equal(ids[index], realIds.get(id) ?? ids[index], context);
      realIds.set(id, ids[index]);
    }
  }
  return examples.length;
}

for (const page of ['README.md', 'docs/getting-started.md']) {
  test(`the shell examples of ${page} print what it shows`, async (t) => {
    assert.ok((await follow(t, page)) >= 2);
  });
}

const proseOf = (path) => read(path).replace(FENCED, '');

/** The anchors that GitHub makes of a page's headings. */
function anchorsOf(path) {
  const headings = [...proseOf(path).matchAll(/^#+ (.*)$/gm)];
  return headings.map(([, words]) => words.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-'));
}

test('every link in the manual leads to a file and a heading, and every page has a link to it', () => {
  const names = readdirSync(join(root, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
  const pages = names.map((name) => join(root, 'docs', name));
  const unlinked = new Set(pages);
  const broken = [];
  for (const page of [join(root, 'README.md'), ...pages]) {
    const prose = proseOf(page).replace(/`[^`\n]*`/g, '');
    for (const [, link] of prose.matchAll(/(?:\]\(|src=")(?!https?:)([^)"]+)/g)) {
      const [file, anchor] = link.split('#');
      const target = file ? resolve(dirname(page), file) : page;
      if (file) unlinked.delete(target);
      if (!existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual({ broken, unlinked: [...unlinked] }, { broken: [], unlinked: [] });
});
