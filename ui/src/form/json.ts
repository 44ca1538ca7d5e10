// JSON as a person types it into a form.

type Reading = { value: unknown } | { flaw: string };

/** `shown` is the text that the form began with. The hub restores the long numbers in that. */
export function readJson(text: string, shown: string): Reading {
  if (text.trim() === '') return { value: undefined };
  let flaw: string | undefined;
  const inspect = (_: string, value: unknown) => {
    if (value === null) flaw = 'The configuration file has no null. Write "{{ none | tojson }}" for it.';
    if (Number.isInteger(value) && !Number.isSafeInteger(value) && !shown.includes(String(value)))
      flaw = 'A number this long would lose digits. Write it as "{{ 1234567890123456789 | tojson }}".';
    return value;
  };
  try {
    const value: unknown = JSON.parse(text, inspect);
    return flaw === undefined ? { value } : { flaw };
  } catch {
    // The parser's own words can quote the text.
    return { flaw: 'This is not valid JSON yet.' };
  }
}
