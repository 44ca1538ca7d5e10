import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from './paths.js';

/** The first code block in `language` under a heading of a page in docs/. */
export function example(page, heading, language) {
  const sections = readFileSync(join(root, 'docs', page), 'utf8').split(/^##+ /m);
  const section = sections.find((each) => each.startsWith(`${heading}\n`));
  const block = section?.match(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'ms'));
  assert.ok(block, `docs/${page} has no ${language} block under "${heading}"`);
  return block[1];
}

/**
 * A configuration of docs/recipes.md, with keys replaced or added by table:
 * `recipe('Notice a dead Waybill', { 'destinations.heartbeat': { url }, '[rules]': { digest } })`.
 */
export function recipe(heading, changes) {
  let text = example('recipes.md', heading, 'toml');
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
