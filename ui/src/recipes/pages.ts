// The manual's recipes, read from its pages when the window is built.

export interface RecipePage {
  title: string;
  summary: string;
  toml: string;
  /** The page's other paragraphs, and its examples such as a script. */
  notes: { type: 'prose' | 'code'; text: string }[];
}

const FILES = import.meta.glob<string>(['../../../docs/recipes.md', '../../../docs/recipes/*.md'], {
  query: '?raw',
  import: 'default',
  eager: true,
});

const withoutLinks = (text: string): string => text.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1').trim();

/** The manual names commands, and the window has its own way to do each. */
const IN_THE_WINDOW: [RegExp, string][] = [
  [/Run `waybill import [^`]*`/g, 'Import the export under Sources'],
  [/run `waybill test [^`]*`/g, 'press Test'],
  [/`waybill test [^`]*`/g, 'Test'],
  [/store it with `waybill secret set [^`]*`/g, 'enter it above'],
  [/`waybill (items|why)`/g, 'History'],
];

const forWindow = (line: string): string => IN_THE_WINDOW.reduce((text, [command, words]) => text.replace(command, words), withoutLinks(line));

/** Tables are left out, since they list commands. Splitting on a group leaves the code at the odd positions. */
function notesOf(markdown: string): RecipePage['notes'] {
  return markdown.split(/^```\w*\n(.*?)\n```$/ms).flatMap((part, index): RecipePage['notes'] => {
    if (index % 2 === 1) return [{ type: 'code', text: part }];
    const lines = part.split('\n').map(forWindow);
    return lines.filter((line) => line && !line.startsWith('|')).map((text) => ({ type: 'prose', text }));
  });
}

export function readPage(markdown: string): RecipePage | undefined {
  const found = /^\s*# (.+?)\n(.*?)^```toml\n(.*?)^```$(.*)/ms.exec(markdown.replaceAll('\r\n', '\n'));
  if (!found) return undefined;
  const [, title = '', above = '', toml = '', below = ''] = found;
  const [summary, ...notes] = notesOf(above + below);
  return { title, summary: summary?.text ?? '', toml, notes };
}

const INDEX = FILES['../../../docs/recipes.md'] ?? '';

/** In the order of the manual's list. */
export const RECIPES: RecipePage[] = [...INDEX.matchAll(/^\| \[.*?\]\((recipes\/.+?\.md)\)/gm)].flatMap(
  ([, path]) => readPage(FILES[`../../../docs/${path}`] ?? '') ?? [],
);
