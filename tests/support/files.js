// For tests of messages that carry files.

import { randomBytes } from 'node:crypto';
import { truncateSync } from 'node:fs';

/** Two files, by name. The first is longer than one piece of an upload, and its name is not ASCII. */
export const FILES = { 'Rechnung März.pdf': randomBytes(300_001), 'photo.png': randomBytes(57) };

/** Writes `files` into the home, and gives the arguments of `waybill send` for them. A number is a size in zeros. */
export function fileArguments(home, files) {
  return Object.entries(files).flatMap(([name, content]) => {
    const path = `originals/${name}`;
    home.write(path, typeof content === 'number' ? '' : content);
    if (typeof content === 'number') truncateSync(home.path(path), content);
    return ['--file', home.path(path)];
  });
}

/** The fields of a request's form, multipart or not. A file is `{ name, type, bytes }`. */
export async function formOf({ bytes, headers }) {
  const form = await new Response(bytes, { headers: { 'content-type': headers['content-type'] } }).formData();
  const read = async (value) =>
    typeof value === 'string' ? value : { name: value.name, type: value.type, bytes: Buffer.from(await value.arrayBuffer()) };
  return Object.fromEntries(await Promise.all([...form].map(async ([key, value]) => [key, await read(value)])));
}

/** The state of each job, oldest first. */
export const jobStates = async (home) => (await home.json('jobs', '--limit', '0')).map(({ state }) => state).reverse();
