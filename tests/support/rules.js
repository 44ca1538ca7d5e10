// What the tests of steps, branches and holds share.

import { destination } from './toml.js';

/**
 * A `command` destination that appends the JSON that it gets to NAME.jsonl, and prints the value of
 * `expression`, which sees that JSON's keys `text` and `item`.
 */
export function answer(name, expression, keys) {
  const script = `const fs = require('fs'); const input = fs.readFileSync(0, 'utf8'); const { text, item } = JSON.parse(input);
    fs.appendFileSync(process.env.WAYBILL_HOME + '/${name}.jsonl', input.trim() + '\\n'); console.log(${expression})`;
  return destination(name, { type: 'command', run: [process.execPath, '-e', script], ...keys });
}

/** A `command` destination that appends each message to NAME.jsonl, with its files' contents as `files`. */
export function recorder(name, keys) {
  const script = `const fs = require('fs'); const message = JSON.parse(fs.readFileSync(0, 'utf8'));
    const files = Object.fromEntries((message.files ?? []).map(({ name, path }) => [name, fs.readFileSync(path, 'utf8')]));
    fs.appendFileSync(process.env.WAYBILL_HOME + '/${name}.jsonl', JSON.stringify({ ...message, files }) + '\\n')`;
  return destination(name, { type: 'command', run: [process.execPath, '-e', script], ...keys });
}

/** A value of `quiet` that holds from an hour ago until an hour from now. */
export function quietNow() {
  const clock = (hours) => new Date(Date.now() + hours * 3_600_000).toTimeString().slice(0, 5);
  return `${clock(-1)}-${clock(1)}`;
}

/** Adds lines to the outbox, where a string is a line's text, and makes one pass. */
export function passWith(home, ...lines) {
  home.append('outbox.jsonl', lines.map((line) => (typeof line === 'string' ? { text: line } : line)));
  return home.run('run', '--once');
}

/** Each job as "DESTINATION STATE", with its hold in place of `on_hold`. Oldest first. */
export async function states(home) {
  return (await home.json('jobs', '--limit', '0')).reverse().map((job) => `${job.destination} ${job.hold ?? job.state}`);
}
