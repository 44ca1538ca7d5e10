const PHONE = /^\+?[\d\s().-]+$/;

/** No telephone number is longer, so more digits than this are several entries. */
const MOST_DIGITS = 15;

function split(part: string): string[] {
  const bracketed = [...part.matchAll(/<([^<>]+)>/g)].flatMap((match) => match[1] ?? []);
  if (bracketed.length > 0) return bracketed;
  const words = part.split(/\s+/);
  const several = PHONE.test(part)
    ? part.replace(/\D/g, '').length > MOST_DIGITS && words.every((word) => word.length > 6)
    : words.every((word) => word.includes('@') || /^\+\d{7,}$/.test(word));
  return several ? words : [part];
}

/** Beside an address, words alone are somebody's name, as in `Billing, Team <billing@example.org>`. */
function partsOf(line: string): string[] {
  const parts = line.split(/[\t,;]+/).map((part) => part.trim());
  const hasAddress = (text: string) => /@|<[^<>]+>/.test(text);
  return hasAddress(line) ? parts.filter((part) => hasAddress(part) || PHONE.test(part) || part === '*') : parts;
}

/** The senders in pasted text: a column, a list with commas, or the To line of a mail. */
export function parseSenders(text: string): string[] {
  const lines = text.replace(/"[^"\n]*"\s*(?=<)/g, '').split(/[\r\n]+/);
  const senders = lines.flatMap(partsOf).flatMap(split).map((sender) => sender.trim().replace(/^mailto:/i, ''));
  return [...new Set(senders)].filter((sender) => sender !== '');
}
