// What a condition or a template can use, with the values that a real item has.

import type { Item, RuleDefinition } from '../generated/types';
import { excerpt } from '../lib/format';

export interface Variable {
  /** As it is written in an expression. */
  code: string;
  example: string;
}

const OF_ITEMS = ['title', 'text', 'url', 'sender', 'source', 'time', 'received'] as const;
const DEEPEST = 3;

export const member = (owner: string, key: string): string =>
  /^[a-z_]\w*$/i.test(key) ? `${owner}.${key}` : `${owner}[${JSON.stringify(key)}]`;

function within(code: string, value: unknown, depth: number): Variable[] {
  const isTable = typeof value === 'object' && value !== null && !Array.isArray(value);
  if (isTable && depth < DEEPEST) {
    return Object.entries(value).flatMap(([key, inner]) => within(member(code, key), inner, depth + 1));
  }
  return [{ code, example: excerpt(typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value)) }];
}

export function itemVariables(item: Item | undefined): Variable[] {
  return [
    ...OF_ITEMS.map((code) => ({ code, example: excerpt(item?.[code] ?? '') })),
    { code: "attachments | map(attribute='name') | join(', ')", example: (item?.attachments ?? []).map(({ name }) => name).join(', ') },
    ...within('fields', item?.fields ?? {}, 0),
  ];
}

export function answerVariables({ via }: Pick<RuleDefinition, 'via'>): Variable[] {
  return via.map((step, index) => ({
    code: index === via.length - 1 ? 'result' : member('results', step),
    example: `The answer of ${step}`,
  }));
}
