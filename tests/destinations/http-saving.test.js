// An `http` destination as the window shows and saves it, through the requests that the window makes.

import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { test } from 'node:test';

import { createHome } from '../support/index.js';

const FILE = `[destinations.api]
type = "http"
url = "http://127.0.0.1:1/lists/{{ fields.list }}"
headers = { Authorization = "Bearer sesame", X-Title = "{{ title }}" }

[destinations.api.json]
# Stays a float.
weight = 2.0
id = 1234567890123456789
due = 2026-03-01
data = { hidden = true, new = "x" }
keys = [{ secret = "written-out" }, { secret = { env = "KEY" } }]
text = "{{ message.text }}"
`;

async function ask(home, request) {
  const socket = connect(home.path('.run', 'socket'));
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  await lines.next();
  socket.write(`${JSON.stringify(request)}\n`);
  const { Ok, Err } = JSON.parse((await lines.next()).value);
  socket.destroy();
  return Ok ?? assert.fail(Err.message);
}

test('the draft shows templates and hides secrets, and a save changes only what was edited', async (t) => {
  const home = createHome(t, FILE);
  await home.start();
  const save = async (change) => {
    const { revision, destinations: [{ type, settings }] } = await ask(home, { type: 'configuration' });
    change(settings);
    const edit = { type: 'set_component', component: { kind: 'destination', name: 'api' }, draft: { type, settings } };
    await ask(home, { type: 'edit', revision, edits: [edit] });
  };
  await save(({ url, headers, json }) => {
    assert.match(url, /fields\.list/);
    assert.deepEqual(headers, { Authorization: { hidden: true }, 'X-Title': '{{ title }}' });
    assert.deepEqual(json.keys, [{ secret: { hidden: true } }, { secret: { env: 'KEY' } }]);
    json.text = '{{ text }}';
  });
  const saved = FILE.replace('message.text', 'text');
  assert.equal(home.read('waybill.toml'), saved);
  await assert.rejects(save(({ json }) => (json.moved = json.keys.shift())), /type it again/);
  assert.equal(home.read('waybill.toml'), saved);
});

test("the catalog has the presets, and says how each key is edited", async (t) => {
  const home = createHome(t, FILE);
  await home.start();
  const { schema, presets } = (await ask(home, { type: 'catalog' })).destinations.find(({ type }) => type === 'http');
  const { url, json, body, form, headers, method, parallel } = schema.properties;
  assert.deepEqual([url, json, body, form.additionalProperties, headers.additionalProperties].map(({ format }) => format), ['text-or-secret', 'json', 'multiline', 'text-or-secret', 'text-or-secret']);
  assert.deepEqual([presets.length, schema.required, method.default, method.enum.includes('PUT'), Boolean(parallel)], [8, ['url'], 'POST', true, true]);
});
