// The official MCP client, on the real `waybill mcp`.

import assert from 'node:assert/strict';

import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { binary } from './paths.js';

export const PROTOCOLS = ['2026-07-28', '2025-11-25'];

/** The table `[agents.NAME]`. */
export const grant = (name, keys) =>
  `[agents.${name}]\n${Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join('')}\n`;

/**
 * Connects as an agent until the test `t` ends, and fails it if the server printed anything but protocol.
 * `call` gives a tool's `{ json, text, isError }`, and `ok` its `json` after asserting that it is no error.
 */
export async function connectAgent(t, home, name, protocol = PROTOCOLS[0]) {
  const mode = protocol === PROTOCOLS[0] ? { pin: protocol } : 'legacy';
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(new StdioClientTransport({ command: binary(), args: ['mcp', name], env: home.env }));
  t.after(async () => {
    await client.close();
    assert.deepEqual(errors, []);
  });
  assert.equal(client.getNegotiatedProtocolVersion(), protocol);
  // The newest protocol has no handshake, so only an answer shows that the server has started.
  await client.listTools();

  const call = async (tool, args = {}, options = undefined) => {
    const { structuredContent, content, isError } = await client.callTool({ name: tool, arguments: args }, options);
    return { json: structuredContent, text: content.map(({ text }) => text).join('\n'), isError: isError === true };
  };
  const ok = async (tool, args) => {
    const { json, text, isError } = await call(tool, args);
    assert.ok(!isError, text);
    return json;
  };
  const refusal = async (tool, args) => {
    const { text, isError } = await call(tool, args);
    assert.ok(isError, text);
    return text;
  };
  return { client, call, ok, refusal };
}
