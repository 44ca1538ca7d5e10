// The manual's recipes, read from its pages when the window is built.

export interface RecipePage {
  title: string;
  summary: string;
  toml: string;
  /** The page's other paragraphs. */
  notes: string[];
}

const FILES = import.meta.glob<string>(['../../../docs/recipes.md', '../../../docs/recipes/*.md'], {
  query: '?raw',
  import: 'default',
  eager: true,
});

const withoutLinks = (text: string): string => text.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1').trim();

/** Tables are left out with the code blocks, since they list commands. */
export function readPage(markdown: string): RecipePage | undefined {
  const found = /^\s*# (.+?)\n(.*?)^```toml\n(.*?)^```$(.*)/ms.exec(markdown.replaceAll('\r\n', '\n'));
  if (!found) return undefined;
  const [, title = '', above = '', toml = '', below = ''] = found;
  const lines = (above + below).replace(/^```.*?^```$/gms, '').split('\n').map(withoutLinks);
  const [summary = '', ...notes] = lines.filter((line) => line && !line.startsWith('|'));
  return { title, summary, toml, notes };
}

const INDEX = FILES['../../../docs/recipes.md'] ?? '';

/** In the order of the manual's list. */
export const RECIPES: RecipePage[] = [...INDEX.matchAll(/^\| \[.*?\]\((recipes\/.+?\.md)\)/gm)].flatMap(
  ([, path]) => readPage(FILES[`../../../docs/${path}`] ?? '') ?? [],
);
