// Simple conditions, and the expressions that they stand for in the configuration.

export const SUBJECTS = {
  title: 'Title',
  text: 'Text',
  sender: 'Sender',
  url: 'Link',
  attachments: 'Attachment',
  result: 'Answer',
};

export type Subject = keyof typeof SUBJECTS;

const TEXTS: Subject[] = ['title', 'text', 'sender', 'url', 'result'];

interface Comparison {
  label: string;
  subjects: Subject[];
  /** What follows the subject, with `%` for the value. */
  form: string;
  /** The subject is compared in lower case, so the value must be too. */
  lower?: boolean;
}

const comparisons = {
  contains: { label: 'contains', subjects: TEXTS, form: 'is contains(%)' },
  lacks: { label: 'does not contain', subjects: TEXTS, form: 'is not contains(%)' },
  is: { label: 'is', subjects: TEXTS, form: '| lower == %', lower: true },
  is_not: { label: 'is not', subjects: TEXTS, form: '| lower != %', lower: true },
  domain: { label: 'has the domain', subjects: ['sender'], form: '| domain == %', lower: true },
  matches: { label: 'matches the regex', subjects: TEXTS, form: 'is matches(%)' },
  attachment: { label: 'has the name or type', subjects: ['attachments'], form: '| attachment(%)' },
} satisfies Record<string, Comparison>;

export type Test = keyof typeof comparisons;

export const TESTS: Record<Test, Comparison> = comparisons;

export interface Condition {
  subject: Subject;
  test: Test;
  value: string;
}

export interface Conditions {
  join: 'and' | 'or';
  list: Condition[];
}

export const testsFor = (subject: Subject): Test[] =>
  (Object.keys(TESTS) as Test[]).filter((test) => TESTS[test].subjects.includes(subject));

/** A row with no value yet stays, so that `isUnfinished` finds it. */
export function toExpression({ join, list }: Conditions): string {
  return list
    .map(({ subject, test, value }) => {
      const { form, lower } = TESTS[test];
      return `${subject} ${form.replace('%', () => JSON.stringify(lower ? value.toLowerCase() : value))}`;
    })
    .join(` ${join} `);
}

const STRING = /"(?:[^"\\]|\\.)*"|'[^'\\]*'/g;

const tokens = (code: string): string => (code.match(/\w+|[=!]=|\S/g) ?? []).join(' ');

function unquote(literal: string): string | undefined {
  if (literal.startsWith("'")) return literal.slice(1, -1);
  try {
    return JSON.parse(literal) as string;
  } catch {
    return undefined;
  }
}

function toCondition(code: string, value: string | undefined): Condition | undefined {
  if (value === undefined || /[\r\n]/.test(value)) return undefined;
  const isLower = value === value.toLowerCase();
  for (const subject of Object.keys(SUBJECTS) as Subject[]) {
    for (const test of testsFor(subject)) {
      const { form, lower } = TESTS[test];
      if (code === tokens(`${subject} ${form}`) && (isLower || !lower)) return { subject, test, value };
    }
    const byHand = [`${subject} | contains(%)`, ...(isLower ? [`% in ${subject} | lower`] : [])];
    if (TEXTS.includes(subject) && byHand.map(tokens).includes(code)) return { subject, test: 'contains', value };
  }
  return undefined;
}

function parse(expression: string): Conditions | undefined {
  if (expression.trim() === '') return { join: 'and', list: [] };
  const values = (expression.match(STRING) ?? []).map(unquote);
  const code = tokens(expression.replace(STRING, '%'));
  const join = code.includes(' or ') ? 'or' : 'and';
  const list = code.split(` ${join} `).map((part, index) => toCondition(part, values[index]));
  return list.every((condition) => condition !== undefined) ? { join, list } : undefined;
}

/** `undefined` when simple conditions cannot say exactly the same. A test for an empty text stays as it is written. */
export function fromExpression(expression: string): Conditions | undefined {
  const conditions = parse(expression);
  return conditions?.list.some(({ value }) => value === '') && !isUnfinished(expression) ? undefined : conditions;
}

/** Whether it has a row that was left without a value. Such a row would hold for every item, or for none. */
export function isUnfinished(expression: string): boolean {
  const conditions = parse(expression);
  if (!conditions || toExpression(conditions) !== expression.trim()) return false;
  return conditions.list.some(({ value }) => value.trim() === '');
}

/** The condition in words where it is simple, and as written otherwise. */
export function describe(expression: string): string {
  const conditions = fromExpression(expression);
  if (!conditions) return expression;
  return conditions.list
    .map(({ subject, test, value }) => `${SUBJECTS[subject].toLowerCase()} ${TESTS[test].label} “${value}”`)
    .join(` ${conditions.join} `);
}
