import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';

/** A loopback port on which nothing listens just now. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * A loopback HTTP server, closed when the test `t` ends.
 *
 * A reply is `{ status, headers, json }` or `{ status, headers, body }`, `'hang'` (never answer),
 * `'cut'` (drop the connection), or a function from the request to one of these. Replies pushed onto
 * `script` are used once each; then `reply` applies, which can be reassigned. `requests` holds each
 * `{ method, path, headers, bytes, body, json, port, at, status }`.
 */
export async function mockHttp(t, reply = { json: {} }, { port = 0 } = {}) {
  const mock = { reply, script: [], requests: [] };
  const server = createHttpServer(async (incoming, response) => {
    const request = await read(incoming);
    if (!request) return;
    mock.requests.push(request);
    const next = mock.script.shift() ?? mock.reply;
    const answer = typeof next === 'function' ? await next(request) : next;
    if (answer === 'hang') return;
    if (answer === 'cut') return void incoming.socket.destroy();
    const { status = 200, headers, json, body = JSON.stringify(json) } = answer;
    request.status = status;
    response.writeHead(status, { ...(json !== undefined && { 'content-type': 'application/json' }), ...headers });
    response.end(body);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  mock.port = server.address().port;
  mock.url = `http://127.0.0.1:${mock.port}`;
  mock.close = () => {
    server.close();
    server.closeAllConnections();
  };
  t?.after(mock.close);
  return mock;
}

/** `undefined` if the client went away before the end of its request. */
async function read(incoming) {
  const bytes = await buffer(incoming).catch(() => undefined);
  if (bytes === undefined) return undefined;
  const body = bytes.toString();
  const { method, url: path, headers } = incoming;
  const json = headers['content-type']?.includes('json') && body ? JSON.parse(body) : undefined;
  return { method, path, headers, bytes, body, json, port: incoming.socket.remotePort, at: performance.now() };
}
