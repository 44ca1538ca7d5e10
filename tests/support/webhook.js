// A `webhook` source, and senders for it.

import { once } from 'node:events';
import { connect } from 'node:net';

import { createHome } from './home.js';
import { freePort } from './http.js';
import { log, rule, source } from './toml.js';
import { until } from './wait.js';

export const HOOK_TOKEN = 'kT4+vq9/Zr2xLm8wPd';

/** Gives `{ status, item }` or `{ status, error }`. An object goes as JSON. */
export async function post(url, body, headers = { authorization: `Bearer ${HOOK_TOKEN}` }) {
  const isJson = body?.constructor === Object;
  const reply = await fetch(url, {
    method: 'POST',
    body: isJson ? JSON.stringify(body) : body,
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
  });
  return { status: reply.status, ...(await reply.json()) };
}

/** A home whose source `hook` goes to log.txt. `config(changes)` is its configuration with other keys. */
export async function webhookHome(t, keys = { token: HOOK_TOKEN }) {
  const port = await freePort();
  const table = (name, changes) => source(name, { type: 'webhook', listen: `127.0.0.1:${port}`, ...keys, ...changes });
  const config = (changes) => table('hook', changes) + log + rule('hook', 'log', { text: '{{ text or "none" }}' });
  return { home: createHome(t, config()), port, url: `http://127.0.0.1:${port}/`, table, config };
}

/** A connection on which `start` was sent. `reply` resolves to all that came back, once it is closed. */
export async function rawRequest(t, port, start) {
  const socket = connect(port, '127.0.0.1');
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  const request = { socket, received: '' };
  socket.on('error', () => {}).on('data', (bytes) => (request.received += bytes));
  request.reply = new Promise((resolve) => socket.on('close', () => resolve(request.received)));
  socket.write(start);
  return request;
}

/** A request whose head Waybill has accepted. `finish` sends its text, and gives the status. */
export async function halfSent(t, port, text) {
  const head = `POST / HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${HOOK_TOKEN}\r\nExpect: 100-continue\r\n`;
  const request = await rawRequest(t, port, `${head}Content-Length: ${text.length}\r\n\r\n`);
  await until(() => request.received.includes('100 Continue'), 'the go-ahead', { every: 5 });
  const finish = async () => (request.socket.write(text), Number([...(await request.reply).matchAll(/HTTP\/1.1 (\d+)/g)].at(-1)[1]));
  return { ...request, finish };
}

export const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => (socket.destroy(), resolve(true))).on('error', () => resolve(false));
  });
