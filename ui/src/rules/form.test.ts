import { expect, test } from 'vitest';
import type { BranchDefinition, Configured, RuleDefinition } from '../generated/types';
import { addBranch, newRule, removeBranch, toForm, toRule } from './form';
import { firstMistake, placeMistake } from './mistakes';
import { readsFrom, sendsTo, summarize } from './summary';

const PLAIN: RuleDefinition = { name: 'Plain', from: ['inbox'], via: ['label'], to: ['phone'], then: [] };

const FULL: RuleDefinition = {
  name: 'Triage',
  from: ['inbox', 'tag:work'],
  when: 'title is contains("invoice")',
  via: ['label', 'tidy'],
  to: [],
  then: [
    { when: "result == 'urgent'", to: ['phone'], text: 'Now: {{ title }}', approve: false },
    { to: ['accountant', 'archive'], attach: '*.pdf' },
  ],
  text: '{{ title }}',
  title: 'From {{ sender }}',
  html: '<b>{{ title }}</b>',
  attach: true,
  approve: true,
  limit: '20/1h',
  dedupe: '{{ url }}',
  stop: true,
  enabled: false,
  digest: '0 8 * * *',
  timezone: 'Europe/Berlin',
};

const source = (name: string, tags?: string | string[]): Configured => ({
  name,
  type: 'outbox',
  settings: { tags },
  closed: false,
  answers: false,
});
const SOURCES = [source('inbox'), source('tickets', ['home', 'work']), source('builds', 'work'), source('blog', 'home')];

test('an edit in the form changes nothing else', () => {
  expect(toRule({ ...toForm(FULL), name: ' Sorting ' })).toEqual({ ...FULL, name: 'Sorting' });
  expect(toRule(toForm({ ...PLAIN, text: '' }))).toEqual({ ...PLAIN, text: '' });
});

test('a cleared field leaves the rule, and the destinations become the last branch and come back', () => {
  const form = { ...toForm(PLAIN), text: ' ', limit: '' };
  addBranch(form);
  expect(toRule(form)).toEqual({ ...PLAIN, to: [], then: [{ to: [] }, { to: ['phone'] }] });
  removeBranch(form, 0);
  removeBranch(form, 0);
  expect(toRule(form)).toEqual(PLAIN);
});

test('removing the only branch sends nothing that was not sent before', () => {
  const without = (branch: BranchDefinition) => {
    const form = { ...PLAIN, to: [], then: [branch] };
    removeBranch(form, 0);
    return toRule(form);
  };
  expect(without({ when: 'url', to: ['phone'], approve: true })).toEqual({ ...PLAIN, to: [] });
  expect(without({ when: null, to: ['phone'], text: 'Hi', title: null, approve: true })).toEqual({ ...PLAIN, text: 'Hi', approve: true });
});

test.each(['digest', 'attach'])('a blank %s is a mistake, and is not dropped', (key) => {
  for (const blank of ['', ' ']) expect(firstMistake(toRule({ ...PLAIN, [key]: blank }), [])?.key).toBe(key);
});

test('a new rule has a limit that grows with its sources', () => {
  expect([1, 100].map((sources) => newRule([], sources).limit)).toEqual(['100/1h', '1000/1h']);
});

const DIGEST = { digest: '0 8 * * *' };

test.each<[Partial<RuleDefinition>, string | undefined]>([
  [{}, undefined],
  [{ name: '' }, 'name'],
  [{ name: 'Triage' }, 'name'],
  [{ from: [] }, 'from'],
  [{ to: [] }, 'to'],
  [{ when: 'title is contains("")' }, 'when'],
  [{ attach: '' }, 'attach'],
  [{ to: [], then: [{ when: 'text is contains("")', to: ['a'] }] }, 'then.0.when'],
  [{ to: [], then: [{ to: ['a'] }, { to: ['b'] }] }, 'then.0.when'],
  [{ to: [], then: [{ when: 'url', to: ['a'] }, { to: [] }] }, 'then.1.to'],
  [{ ...DIGEST, text: 'New items: {{ title }}' }, 'text'],
  [{ ...DIGEST, html: '<b>News</b>' }, 'html'],
  [{ ...DIGEST, to: [], then: [{ to: ['a'], text: '{{ url }}' }] }, 'then.0.text'],
  [{ ...DIGEST, text: '{% for item in items %}{{ item.url }}{% endfor %}' }, undefined],
  [{ ...DIGEST, text: '{{ result }}' }, undefined],
  [DIGEST, undefined],
])('%j has its first mistake at %s', (keys, key) => {
  expect(firstMistake({ ...PLAIN, ...keys }, ['Triage'])?.key).toBe(key);
});

test.each([
  ['text', '`text` of rule 2: rule "Triage": `titel` is not a field', 'text', '“titel” is not a field.'],
  ['then', '`then` of rule 2: rule "Triage": `html` of branch 2: it is bad', 'then.1.html', 'It is bad.'],
  ['then', '`then` of rule 1: rule "Triage": there is no destination named "archive"', 'then.1.to', 'There is no destination named "archive".'],
  ['via', '`via` of rule 1: rule "Triage": "a" cannot be both in `via` and in `to`', 'via', '"a" cannot be both in “Steps” and in “To”.'],
  ['then', '`then` of rule 1: rule "Triage": branch 2: a digest carries no files', 'then.1.attach', 'A digest carries no files.'],
])('the hub’s error about %s stands at its field', (key, message, at, text) => {
  expect(placeMistake({ code: 'invalid', key, message, remedy: null }, FULL)).toEqual({ key: at, text });
});

test('a summary names tags, steps and branches', () => {
  expect(summarize(PLAIN, SOURCES)).toBe('From inbox through label to phone');
  expect(summarize(FULL, SOURCES)).toBe(
    'From inbox, sources tagged work through label then tidy to phone or accountant and archive, as a digest, ' +
      'when title contains “invoice”, partly after approval, limited to 20/1h',
  );
});

test('a rule uses its tagged sources, unless a source has the very name of the entry', () => {
  const read = (all: Configured[]) => all.filter((each) => readsFrom(FULL, each, all)).map(({ name }) => name);
  expect(read(SOURCES)).toEqual(['inbox', 'tickets', 'builds']);
  expect(read([...SOURCES, source('tag:work')])).toEqual(['inbox', 'tag:work']);
  expect(['tidy', 'archive', 'other'].map((name) => sendsTo(FULL, name))).toEqual([true, true, false]);
});
