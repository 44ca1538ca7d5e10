import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { freePort } from './http.js';
import { Process } from './process.js';
import { until } from './wait.js';

const program = process.env.WAYBILL_NTFY ?? 'ntfy';

/** For a test's `skip`. Some builds of ntfy are only a client, and another program has its name. */
export const withoutNtfy =
  spawnSync(program, ['serve', '--help']).status !== 0 && 'no ntfy server on PATH or at WAYBILL_NTFY';

/**
 * A real ntfy on loopback, stopped when the test `t` ends. Nobody may use the topic `private`.
 * `settings` replace keys of server.yml. Gives `{ url, messages(topic) }`.
 */
export async function startNtfy(t, settings = {}) {
  const dir = fs.mkdtempSync(join(tmpdir(), 'waybill-ntfy-'));
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const configuration = {
    'listen-http': address,
    'cache-file': join(dir, 'cache.db'),
    'auth-file': join(dir, 'auth.db'),
    'auth-default-access': 'read-write',
    'auth-access': ['*:private:deny-all'],
    ...settings,
  };
  // JSON is valid YAML.
  fs.writeFileSync(join(dir, 'server.yml'), JSON.stringify(configuration));
  const server = new Process(program, ['serve', '-c', join(dir, 'server.yml')]);
  t.after(async () => {
    await server.kill();
    fs.rmSync(dir, { recursive: true, force: true });
  });
  await until(async () => !server.running || (await fetch(`${url}/v1/health`)).ok, 'ntfy to start');
  assert.ok(server.running, `ntfy exited\n${server.stderr}`);

  const messages = async (topic) => {
    const lines = await (await fetch(`${url}/${topic}/json?poll=1`)).text();
    return lines.split('\n').filter(Boolean).map(JSON.parse);
  };
  return { url, messages };
}
