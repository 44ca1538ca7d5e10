// Short forms for the configurations of tests.

function value(each) {
  if (Array.isArray(each)) return `[${each.map(value).join(',')}]`;
  return typeof each === 'object' ? `{ ${pairs(each).join(', ')} }` : JSON.stringify(each);
}
const pairs = (keys) => Object.entries(keys).map(([key, each]) => `${key} = ${value(each)}`);
const table = (head, keys) => `${head}\n${typeof keys === 'string' ? keys : pairs(keys).join('\n')}\n\n`;

/** `keys` is an object, or TOML. */
export const source = (name, keys) => table(`[sources.${name}]`, keys);
export const destination = (name, keys) => table(`[destinations.${name}]`, keys);
/** Without `to`, add its branches after it. */
export const rule = (from, to, keys) => table('[[rules]]', { name: `${from} to ${to}`, from, ...(to && { to }), ...keys });
export const branch = (to, keys) => table('[[rules.then]]', { to, ...keys });

/** The source `relay`, which reads outbox.jsonl. */
export const outbox = (keys) => source('relay', { type: 'outbox', path: 'outbox.jsonl', ...keys });
/** The destination `log`, which appends to log.txt. */
export const log = destination('log', { type: 'file', path: 'log.txt' });
