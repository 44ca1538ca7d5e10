import { expect, test } from 'vitest';
import type { Configured, RuleDefinition } from '../generated/types';
import { toForm, toRule } from './form';
import { fileOnlySettings, readsFrom, sendsTo, summarize } from './summary';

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
  expect(toRule({ ...toForm(FULL), name: ' Sorting ' }, FULL)).toEqual({ ...FULL, name: 'Sorting' });
});

test('a single step can be taken away', () => {
  expect(toRule({ ...toForm(PLAIN), step: '' }, PLAIN).via).toEqual([]);
});

test('steps and branches that were added by hand meanwhile outlive an older form', () => {
  const { via, to, then } = toRule(toForm(PLAIN), FULL);
  expect({ via, to, then }).toEqual({ via: FULL.via, to: [], then: FULL.then });
});

test('every key that the form cannot edit is shown', () => {
  expect(fileOnlySettings(PLAIN, SOURCES)).toEqual([]);
  expect(fileOnlySettings(FULL, SOURCES).map(({ label, value }) => [label, value])).toEqual([
    ['Switched off', 'It takes no items'],
    ['From the tags', 'work (tickets, builds)'],
    ['Steps', 'label, then tidy'],
    ['Branch 1', "When result == 'urgent', to phone\nMessage: Now: {{ title }}\nApproval: Not needed"],
    ['Branch 2', 'Otherwise, to accountant, archive\nFiles: *.pdf'],
    ['Title', 'From {{ sender }}'],
    ['HTML', '<b>{{ title }}</b>'],
    ['Files', 'All'],
    ['Approval', 'Each message waits for you'],
    ['Limit', '20/1h'],
    ['Skips repeats of', '{{ url }}'],
    ['Stops', 'Later rules do not get the items that it matches'],
  ]);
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
