import { expect, test } from 'vitest';
import type { Catalog, Configuration, Configured } from '../generated/types';
import { readPage, RECIPES } from './pages';
import { canStandIn, fill, partsOf, type Part } from './parts';
import { planRecipe } from './plan';
import { readRecipe, type Recipe } from './recipe';

const PAGES = Object.values(import.meta.glob<string>('../../../docs/recipes/*.md', { query: '?raw', import: 'default', eager: true }));

test('every page of the manual is in the gallery, however its lines end', () => {
  expect(RECIPES).toHaveLength(PAGES.length);
  for (const page of PAGES) expect(RECIPES).toContainEqual(readPage(`\ufeff${page.replaceAll('\n', '\r\n')}`));
});

test.each(RECIPES)('"$title" says what it needs, and sends nobody to a terminal or a file', ({ summary, needs, notes }) => {
  expect([needs.length, notes.length]).not.toContain(0);
  expect([summary, ...needs, ...notes].join('\n')).not.toMatch(/\bwaybill[ .][a-z]|curl|openssl|chmod|executable|`\.\/|^\||\]\(/m);
});

test('a page gives its sections and its program', () => {
  const sections = '## What you need\n\n- A [key](k.md).\n\n## How it works\n\nSo.\n\n```python\n#!/x\n## A\n```\n\n## In a terminal\n\nType.\n';
  const page = readPage(`# T\n\nSum.\n\n\`\`\`toml\na = 1\n\`\`\`\n\n${sections}`);
  expect(page).toEqual({ title: 'T', summary: 'Sum.', toml: 'a = 1\n', needs: ['A key.'], notes: ['So.'], script: '## A\n' });
});

test.each(RECIPES)('all of "$title" is carried over', ({ toml }) => {
  const { general, rule_definitions } = readRecipe(toml);
  expect(Object.keys(general).sort()).toEqual(['agents', 'alerts', 'heartbeat', 'region', 'retention']);
  expect(rule_definitions).toHaveLength(toml.split('[[rules]]').length - 1);
});

const text = { type: 'string' };
const entry = (type: string, properties: object) => ({ type, presets: [], schema: { properties } });
const account = { user: text, password: { ...text, format: 'secret' }, reply: { type: 'boolean' } };
const CATALOG: Catalog = {
  sources: [entry('imap', account), entry('feed', { url: text, tags: { type: 'array' } })],
  destinations: [entry('smtp', account), entry('llm', { model: text, prompt: text })],
};

const one = (name: string, type: string, settings = {}): Configured => ({ name, type, settings, closed: false, answers: false });
const LOGIN = { user: 'me@example.org', password: { keyring: 'mail' } };
const GENERAL = { region: null, retention: null, alerts: [], heartbeat: null, agents: {} };
const NOTHING = { sources: [], destinations: [], rule_definitions: [], general: GENERAL } as unknown as Configuration;

const RECIPE: Recipe = {
  sources: [one('inbox', 'imap', LOGIN), one('news', 'feed', { url: 'https://example.org/feed', tags: ['daily'] })],
  destinations: [one('me', 'smtp', LOGIN), one('label', 'llm', { model: 'small', prompt: 'Label it' })],
  rule_definitions: [
    { name: 'Mail', from: ['inbox'], via: ['label'], to: [], then: [{ to: ['me'], text: '{{ results.label }}' }] },
    { name: 'News', from: ['tag:daily'], via: [], to: ['me'], then: [] },
  ],
  general: { ...GENERAL, alerts: ['me'], agents: { helper: { send: 'me', read: ['inbox'] } } },
};

const PARTS = partsOf(RECIPE, CATALOG, NOTHING);
const choosing = (choices: Record<string, Part['choice']>) => PARTS.map((part) => ({ ...part, choice: choices[part.name] ?? part.choice }));

test('examples and secrets are asked for, and none is left among the values', () => {
  expect(PARTS.map(({ asked }) => asked.map(({ key }) => key))).toEqual([['user', 'password'], ['url'], ['user', 'password'], ['model']]);
  expect(PARTS.map(({ values }) => values)).toEqual([{}, { tags: ['daily'] }, {}, { model: 'small', prompt: 'Label it' }]);
});

test('an account is typed once, unless its second use was changed', () => {
  const typing = (parts: Part[], index: number, user: string) => fill(parts, parts[index] as Part, 'user', user);
  const users = (parts: Part[]) => [parts[0]?.values.user, parts[2]?.values.user];
  expect(users(typing(typing(PARTS, 0, 'a'), 0, 'ab'))).toEqual(['ab', 'ab']);
  expect(users(typing(typing(typing(PARTS, 0, 'a'), 2, 'other'), 0, 'ab'))).toEqual(['ab', 'other']);
});

test('only what does the same job can stand in', () => {
  const [me, label] = PARTS.slice(2) as [Part, Part];
  expect([one('a', 'ntfy'), one('a', 'smtp', { reply: true }), one('a', 'file')].map((each) => canStandIn(me, each))).toEqual([true, false, false]);
  expect(['Label it', 'Translate it'].map((prompt) => canStandIn(label, one('a', 'llm', { prompt })))).toEqual([true, false]);
});

test('a name that is taken changes everywhere, and nothing that is there is replaced', () => {
  const general = { ...GENERAL, alerts: ['phone'], agents: { helper: {} } };
  const { edits } = planRecipe(RECIPE, PARTS, { ...NOTHING, ...RECIPE, general });
  expect(edits).toMatchObject([
    ...['inbox-2', 'news-2', 'me-2', 'label-2'].map((name) => ({ component: { name } })),
    { replaces: null, rule: { name: 'Mail-2', from: ['inbox-2'], via: ['label-2'], then: [{ to: ['me-2'], text: '{{ results["label-2"] }}' }] } },
    { replaces: null, rule: { name: 'News-2', from: ['tag:daily'], to: ['me-2'] } },
    { key: 'alerts', value: ['phone', 'me-2'] },
    { name: 'helper-2', grant: { send: ['me-2'], read: ['inbox-2'] } },
  ]);
});

test('a source that stands in is read by name, and one that is left out takes its rule and step along', () => {
  const parts = choosing({ inbox: { type: 'left out' }, news: { type: 'existing', name: 'mine' } });
  const plan = planRecipe(RECIPE, parts, { ...NOTHING, sources: [one('mine', 'feed')] });
  expect(plan.parts.map(({ savedAs }) => savedAs)).toEqual(['mine', 'me']);
  expect(plan.edits.slice(0, 2)).toMatchObject([{ component: { name: 'me' } }, { rule: { name: 'News', from: ['mine'] } }]);
});
