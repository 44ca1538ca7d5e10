// The manual's recipes, read from its pages when the window is built.

export interface RecipePage {
  title: string;
  summary: string;
  toml: string;
  /** The entries under "What you need". */
  needs: string[];
  /** The paragraphs under "How it works". The section for a terminal is left out. */
  notes: string[];
  /** The Python program that the page gives for its command, if it gives one. */
  script?: string;
}

const FILES = import.meta.glob<string>(['../../../docs/recipes.md', '../../../docs/recipes/*.md'], {
  query: '?raw',
  import: 'default',
  eager: true,
});

const withoutLinks = (text: string): string => text.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1').trim();

const codeIn = (markdown: string, language: string): string | undefined =>
  new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, 'ms').exec(markdown)?.[1];

/** The paragraphs and list entries of a section, without its code. */
function linesUnder(markdown: string, heading: string): string[] {
  const sections = markdown.replace(/^```.*?^```$/gms, '').split(/^## /m);
  const lines = sections.find((section) => section.startsWith(`${heading}\n`))?.split('\n').slice(1) ?? [];
  return lines.map((line) => withoutLinks(line.replace(/^- /, ''))).filter((line) => line !== '');
}

export function readPage(written: string): RecipePage | undefined {
  const markdown = written.replaceAll('\r\n', '\n');
  const [, title, summary] = /^\s*# (.+)\n\s*(.+)/.exec(markdown) ?? [];
  const toml = codeIn(markdown, 'toml');
  if (!title || !summary || !toml) return undefined;
  return {
    title,
    summary: withoutLinks(summary),
    toml,
    needs: linesUnder(markdown, 'What you need'),
    notes: linesUnder(markdown, 'How it works'),
    script: codeIn(markdown, 'python')?.replace(/^#!.*\n/, ''),
  };
}

const INDEX = FILES['../../../docs/recipes.md'] ?? '';

/** In the order of the manual's list. */
export const RECIPES: RecipePage[] = [...INDEX.matchAll(/^\| \[.*?\]\((recipes\/.+?\.md)\)/gm)].flatMap(
  ([, path]) => readPage(FILES[`../../../docs/${path}`] ?? '') ?? [],
);
