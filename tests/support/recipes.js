import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from './paths.js';

/** The first code block in `language` of the page in docs/recipes that has this heading. */
export function example(heading, language) {
  const folder = join(root, 'docs', 'recipes');
  const page = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8')).find((text) => text.startsWith(`# ${heading}\n`));
  const block = page?.match(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'ms'));
  assert.ok(block, `No recipe "${heading}" has a ${language} block`);
  return block[1];
}

/**
 * A recipe's configuration, with keys replaced or added by table:
 * `recipe('Mail a morning digest', { 'sources.news': { url }, '[rules]': { digest } })`.
 */
export function recipe(heading, changes) {
  let text = example(heading, 'toml');
  for (const [table, keys] of Object.entries(changes)) {
    const [before, after] = text.split(`[${table}]\n`);
    assert.ok(after, `"${heading}" has no [${table}]`);
    const [own, ...later] = after.split(/^(?=\[)/m);
    const kept = own.split('\n').filter((line) => !(line.split(' = ')[0] in keys));
    const added = Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    text = `${before}[${table}]\n${[...added, ...kept].join('\n')}${later.join('')}`;
  }
  assert.doesNotMatch(text, /^(url|host|homeserver) = (?!"(http:\/\/)?127\.0\.0\.1)/m, 'tests stay on loopback');
  return text;
}
