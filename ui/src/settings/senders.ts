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

/** The senders in pasted text: a column, a list with commas, or the To line of a mail. */
export function parseSenders(text: string): string[] {
  const parts = text.replace(/"[^"\n]*"\s*(?=<)/g, '').split(/[\r\n\t,;]+/);
  const senders = parts.flatMap((part) => split(part.trim())).map((sender) => sender.trim().replace(/^mailto:/i, ''));
  return [...new Set(senders)].filter((sender) => sender !== '');
}
