import assert from 'node:assert/strict';
import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { freePort } from './http.js';
import { tools } from './paths.js';
import { Process } from './process.js';
import { until } from './wait.js';

const SECRET = 'for-tests-only';

/**
 * A real Synapse on loopback, stopped when the test `t` ends. It takes some seconds to start, so
 * share it: pass `null` and call `close`. `settings` replace keys of homeserver.yaml.
 * Gives `{ url, user(name), close }`.
 */
export async function startSynapse(t, settings = {}) {
  const python = join(tools, 'venv', 'bin', 'python');
  assert.ok(fs.existsSync(python), `${python} is missing: \`make test\` installs Synapse there`);
  const dir = fs.mkdtempSync(join(tmpdir(), 'waybill-synapse-'));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // JSON is valid YAML.
  fs.writeFileSync(join(dir, 'homeserver.yaml'), JSON.stringify({ ...configuration(port), ...settings }));

  const server = new Process(python, ['-m', 'synapse.app.homeserver', '-c', 'homeserver.yaml'], { cwd: dir });
  const close = async () => {
    await server.kill();
    fs.rmSync(dir, { recursive: true, force: true });
  };
  t?.after(close);
  try {
    const ready = async () => !server.running || (await fetch(`${url}/health`)).ok;
    await until(ready, () => `Synapse to start\n${server.stderr}`, { timeout: 240_000, every: 250 });
    assert.ok(server.running, `Synapse exited\n${server.stderr}`);
  } catch (error) {
    await close();
    throw error;
  }
  return { url, close, user: (name) => register(url, name) };
}

function configuration(port) {
  const unlimited = { per_second: 10_000, burst_count: 10_000 };
  return {
    server_name: 'localhost',
    listeners: [{ port, bind_addresses: ['127.0.0.1'], type: 'http', resources: [{ names: ['client'] }] }],
    database: { name: 'sqlite3', args: { database: ':memory:' } },
    signing_key: `ed25519 a_test ${randomBytes(32).toString('base64').replace(/=+$/, '')}`,
    registration_shared_secret: SECRET,
    macaroon_secret_key: SECRET,
    bcrypt_rounds: 4,
    enable_media_repo: false,
    // Nothing may leave the machine.
    report_stats: false,
    trusted_key_servers: [],
    federation_domain_whitelist: [],
    push: { enabled: false },
    presence: { enabled: false },
    caches: { sync_response_cache_duration: 0 },
    rc_message: unlimited,
    rc_registration: unlimited,
    rc_login: { address: unlimited, account: unlimited, failed_attempts: unlimited },
    rc_room_creation: unlimited,
    rc_joins: { local: unlimited },
    rc_invites: { per_room: unlimited, per_user: unlimited, per_issuer: unlimited },
  };
}

async function call(url, method, body, token) {
  const headers = { connection: 'close', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const json = await response.json();
  assert.ok(response.ok, `${method} ${url}: ${JSON.stringify(json)}`);
  return json;
}

/** The name gets a random ending, so that tests can share a server. */
async function register(url, name) {
  const endpoint = `${url}/_synapse/admin/v1/register`;
  const username = `${name}-${randomBytes(4).toString('hex')}`;
  const { nonce } = await call(endpoint, 'GET');
  const mac = createHmac('sha1', SECRET).update([nonce, username, SECRET, 'notadmin'].join('\0')).digest('hex');
  const account = await call(endpoint, 'POST', { nonce, username, password: SECRET, mac });
  return new User(url, account.user_id, account.access_token);
}

class User {
  constructor(url, id, token) {
    Object.assign(this, { url, id, token, password: SECRET });
  }

  /** `path` follows /_matrix/client/v3/. */
  call(method, path, body) {
    return call(`${this.url}/_matrix/client/v3/${path}`, method, body, this.token);
  }

  /** Makes a room that anybody may join, joins `members` to it, and gives its id. */
  async createRoom(members = [], options = {}) {
    const { room_id: room } = await this.call('POST', 'createRoom', { preset: 'public_chat', ...options });
    for (const member of members) await member.join(room);
    return room;
  }

  join(room) {
    return this.call('POST', `rooms/${room}/join`, {});
  }

  leave(room) {
    return this.call('POST', `rooms/${room}/leave`, {});
  }

  /** Closes the room, and gives the id of the one that replaces it. */
  async upgrade(room) {
    return (await this.call('POST', `rooms/${room}/upgrade`, { new_version: '10' })).replacement_room;
  }

  /** `act` is `invite`, `kick` or `ban`. */
  manage(room, act, member) {
    return this.call('POST', `rooms/${room}/${act}`, { user_id: member.id });
  }

  /** Sends a text, or an event's whole content. Gives the event's id. */
  async say(room, text, type = 'm.room.message') {
    const content = typeof text === 'string' ? { msgtype: 'm.text', body: text } : text;
    return (await this.call('PUT', `rooms/${room}/send/${type}/${randomUUID()}`, content)).event_id;
  }

  redact(room, event) {
    return this.call('PUT', `rooms/${room}/redact/${encodeURIComponent(event)}/${randomUUID()}`, {});
  }

  /** The room's message events, oldest first. */
  async messages(room) {
    const { chunk } = await this.call('GET', `rooms/${room}/messages?dir=f&limit=1000`);
    return chunk.filter((event) => event.type === 'm.room.message');
  }
}
