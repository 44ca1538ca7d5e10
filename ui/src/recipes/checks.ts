// Finds what is wrong with a filled recipe before it is saved, and tells at which part.

import { place } from '../form/errors';
import { checkFilled, checkValues } from '../form/saving';
import type { Checked, RequestError } from '../generated/types';
import { ask, toError } from '../lib/api';
import { idOf, settingsOf } from './parts';
import type { Plan } from './plan';

type Planned = Plan['parts'][number];

export interface Outcome {
  checked?: Checked;
  error?: RequestError;
  /** The dotted key of the field that the error is about. */
  key?: string;
}

/** By `idOf` each part. */
export type Outcomes = Record<string, Outcome>;

const tableOf = ({ kind, savedAs }: Planned): string => (kind === 'source' || kind === 'destination' ? `${kind}s.${savedAs}` : kind);

function failure(part: Planned, thrown: unknown): Outcome {
  const error = toError(thrown);
  const { key, text } = place(error, { table: tableOf(part), fields: [...part.asked, ...part.others] });
  return { key, error: { ...error, message: text } };
}

async function forEach(parts: Planned[], check: (part: Planned) => Promise<Checked | undefined>): Promise<Outcomes> {
  const outcome = (part: Planned) => check(part).then((checked) => ({ checked }), (thrown: unknown) => failure(part, thrown));
  return Object.fromEntries(await Promise.all(parts.map(async (part) => [idOf(part), await outcome(part)] as const)));
}

/** What has yet to be filled in. Phone numbers cannot be judged until the country is saved. */
export function checkFields({ parts }: Plan): Promise<Outcomes> {
  const setsRegion = parts.some(({ kind }) => kind === 'region');
  return forEach(parts.filter(({ choice }) => choice.type === 'new'), async ({ type, asked, others, values }) => {
    const fields = [...asked.filter(({ key }) => key !== 'password' || !values.oauth), ...others];
    await (setsRegion ? checkFilled(fields, values) : checkValues(fields, { type, settings: values }));
    return undefined;
  });
}

/** Tries each source and destination. Nothing is sent or stored. */
export function testAccess({ parts }: Plan): Promise<Outcomes> {
  return forEach(parts, async (part) => {
    const { kind, type, savedAs, choice } = part;
    if (kind !== 'source' && kind !== 'destination') return undefined;
    const draft = choice.type === 'new' ? { type, settings: settingsOf(part) } : null;
    return ask({ type: 'test', component: { kind, name: savedAs }, draft });
  });
}

/** The hub's refusal of the whole, at the part that it names. */
export function blame({ parts }: Plan, error: RequestError): Outcomes {
  const part = parts.find((each) => error.code === 'invalid' && `${error.message.split(': ')[0]}`.replace(/^`.*` of /, '') === tableOf(each));
  return part ? { [idOf(part)]: failure(part, error) } : {};
}
