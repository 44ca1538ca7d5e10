import { expect, test } from 'vitest';
import { shortestFrom, visible, type Row, type View } from './list';

const rows: Row[] = [
  { name: 'feed-10', title: 'Feed', tags: ['news'], address: 'https://a.example', state: 'running', rules: 1 },
  { name: 'Mail', title: 'IMAP', tags: [], address: '', state: 'failed', rules: 2 },
  { name: 'feed-2', title: 'Feed', tags: ['news', 'tech'], address: 'https://b.example', state: 'disabled', rules: 0 },
];

test.each<[Partial<View>, string[]]>([
  [{}, ['feed-10', 'Mail', 'feed-2']],
  [{ order: 'By name' }, ['feed-2', 'feed-10', 'Mail']],
  [{ order: 'Trouble first' }, ['Mail', 'feed-2', 'feed-10']],
  [{ order: 'Unused first', tag: 'news' }, ['feed-2', 'feed-10']],
  [{ search: 'FEED b.example' }, ['feed-2']],
])('the view %j', (view, names) => {
  expect(visible(rows, { search: '', tag: '', order: 'As added', ...view }).map(({ name }) => name)).toEqual(names);
});

test('a tag stands for its sources only if it brings no others', () => {
  const source = (name: string, tags: string[]) => ({ name, type: 'feed', settings: { tags }, closed: false, answers: false });
  const sources = [source('old', ['news']), source('a', ['news']), source('b', ['tech']), source('c', ['tech', 'news'])];
  expect(shortestFrom(['a', 'b', 'c'], sources)).toEqual(['tag:tech', 'a']);
});
