const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

// WebKitGTK passes on a POSIX locale such as "C" as it is, and Intl throws on that.
const LOCALE = /^[a-z]{2,3}(-[a-z0-9]{2,8})*$/i.test(globalThis.navigator?.language ?? '') ? undefined : 'en';

const numbers = new Intl.NumberFormat('en');
const moments = new Intl.DateTimeFormat(LOCALE, { dateStyle: 'medium', timeStyle: 'short' });
const days = new Intl.DateTimeFormat(LOCALE, { day: 'numeric', month: 'short' });

export const number = (value: number): string => numbers.format(value);

export const count = (value: number, noun: string, plural = `${noun}s`): string =>
  `${number(value)} ${value === 1 ? noun : plural}`;

export const moment = (time: string): string => moments.format(new Date(time));

/** The start of a local day, such as `2026-12-25`, or of one that many days later. */
export function startOfDay(date: string | Date, later = 0): Date {
  const start = new Date(typeof date === 'string' ? `${date}T00:00` : date);
  start.setHours(0, 0, 0, 0);
  start.setDate(start.getDate() + later);
  return start;
}

export const day = (date: string): string => days.format(startOfDay(date));

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const span = Math.abs(ahead);
  if (span < MINUTE) return ahead > 2000 ? 'in under a minute' : 'just now';
  const words =
    span < HOUR
      ? `${Math.floor(span / MINUTE)} min`
      : span < DAY
        ? count(Math.floor(span / HOUR), 'hour')
        : count(Math.floor(span / DAY), 'day');
  return ahead > 0 ? `in ${words}` : `${words} ago`;
}

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

// How Waybill's own clauses begin. Any other may begin with the name of a source, destination or program.
const OWN_START =
  /^(the|there|this|that|its|your?|nothing|every|no automations|it (was|left)|automations (are|wait)|items (saved|from|may)|new items|messages to|changes to|problems raise|quiet hours|reminders come|entries after|some of|messages (in|that))[ ,]/;

/** A clause as a heading. One that starts with a name keeps that name's spelling. */
export const heading = (clause: string): string => (OWN_START.test(clause) ? capital(clause) : clause);

export const sentence = (clause: string): string => heading(clause) + (/[.!?]$/.test(clause) ? '' : '.');

/** One line of somebody else's text, which may be a megabyte long. */
export const excerpt = (text: string): string => text.trimStart().slice(0, 300).replace(/\s+/g, ' ');

export const shorten = (text: string, longest: number): string =>
  text.length > longest ? `${text.slice(0, longest)}…` : text;

export const isWebLink = (url: string): boolean => /^https?:\/\//i.test(url);

/** A short name that is not taken yet. */
export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let n = 2; taken.includes(name); n++) name = `${wanted}-${n}`;
  return name;
}
