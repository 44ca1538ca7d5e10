// The manual's recipes with the real schemas.

import { expect, test } from 'vitest';
import { checkFilled } from '../form/saving';
import { isTable, type Field } from '../form/schema';
import catalog from '../generated/catalog.json';
import type { Catalog, Configuration, Configured, FileEdit } from '../generated/types';
import { RECIPES, type RecipePage } from './pages';
import { choose, fill, partsOf, type Part } from './parts';
import { planRecipe } from './plan';
import { readRecipe } from './recipe';

const GENERAL = { region: null, retention: null, alerts: [], heartbeat: null, agents: {} };
const having = (...sources: Configured[]) => ({ sources, destinations: [], rule_definitions: [], general: GENERAL }) as unknown as Configuration;
const source = (name: string, type: string, settings = {}): Configured => ({ name, type, settings, closed: false, answers: false });

function open(page: RecipePage | undefined, now: Configuration) {
  const recipe = readRecipe(page?.toml ?? '');
  return { recipe, parts: partsOf(recipe, catalog as Catalog, now, page?.script) };
}

const titled = (start: string) => RECIPES.find(({ title }) => title.startsWith(start));

function answerTo({ control }: Field, offered: unknown): unknown {
  if (control.type === 'map' && isTable(offered)) return Object.fromEntries(Object.keys(offered).map((name) => [name, { new: 'mine' }]));
  return offered ?? (control.type === 'secret' ? { new: 'mine' } : ['list', 'program'].includes(control.type) ? ['mine'] : 'mine');
}

/** Types something into each field that the recipe asks for and leaves empty. */
const answered = (parts: Part[]): Part[] =>
  parts.map((part) => {
    const answers = part.asked.map((field) => [field.key, answerTo(field, part.values[field.key])] as const);
    return { ...part, values: { ...part.values, ...Object.fromEntries(answers) } };
  });

const settingsOf = (edits: FileEdit[], name: string) =>
  edits.flatMap((edit) => (edit.type === 'set_component' && edit.component.name === name ? [edit.draft.settings] : []))[0];

test.each(RECIPES)('"$title" is complete once its questions are answered', (page) => {
  const { recipe, parts } = open(page, having());
  const { edits, rules } = planRecipe(recipe, answered(parts), having());
  for (const { asked, others, values, examples } of answered(parts)) {
    const fields = [...asked, ...others];
    checkFilled(fields, values);
    expect(fields.map(({ key }) => key)).toEqual(expect.arrayContaining(Object.keys(examples)));
  }
  for (const { name, settings } of [...recipe.sources, ...recipe.destinations]) {
    expect(Object.keys(settingsOf(edits, name) ?? { missing: name }).sort()).toEqual(Object.keys(settings).sort());
  }
  expect(edits.flatMap((edit) => (edit.type === 'save_rule' ? [edit.rule] : []))).toEqual(recipe.rule_definitions);
  expect(rules).toHaveLength(recipe.rule_definitions.length);
  // Nothing is left that the person would have to make outside the window.
  expect(JSON.stringify(edits)).not.toMatch(/"keyring"|example\.(org|com|net)|"\.\//);
});

test('a program that the page gives needs no file', () => {
  const pages = RECIPES.filter(({ script }) => script);
  expect(pages).toHaveLength(3);
  for (const page of pages) {
    const commands = open(page, having()).parts.filter(({ type }) => type === 'command');
    expect(commands.map(({ values }) => values.run)).toEqual([['python3', '-c', page.script]]);
  }
});

test('the replies of a bot that the person has share its token, for as long as it is chosen', () => {
  const now = having(source('mine', 'telegram', { token: { keyring: 'bot' } }), source('plain', 'telegram', { token: { hidden: true } }));
  const { recipe, parts } = open(titled('Ask an agent'), now);
  const using = (all: Part[], name?: string) => choose(all, all[0] as Part, name ? { type: 'existing', name } : { type: 'new' }, now.sources);
  const token = (all: Part[]) => settingsOf(planRecipe(recipe, all, now).edits, 'answer')?.token;
  const typed = fill(parts, parts[0] as Part, 'token', { new: 'typed' });
  expect(token(using(typed, 'mine'))).toEqual({ keyring: 'bot' });
  expect(token(using(using(typed, 'mine')))).toEqual({ new: 'typed' });
  expect(token(using(using(typed, 'mine'), 'plain'))).toBeUndefined();
});

test('imported folders take the place of the example feeds', () => {
  const now = having(source('a', 'feed', { tags: ['tech'] }), source('b', 'feed', { tags: ['security'] }));
  const { recipe, parts } = open(titled('Read many feeds'), now);
  const urgent = choose(parts, parts[0] as Part, { type: 'tagged', tag: 'security' }, now.sources);
  const { edits } = planRecipe(recipe, choose(urgent, parts[2] as Part, { type: 'left out' }, now.sources), now);
  const names = ['phone', 'me'].map((name) => ({ component: { name } }));
  expect(edits).toMatchObject([...names, { rule: { from: ['tag:security'] } }, { rule: { from: ['tag:tech'] } }]);
});
