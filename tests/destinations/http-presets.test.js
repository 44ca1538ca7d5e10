// Each preset, as the manual and as the window give it, against a mock of the request that its service documents.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { FILES, fileArguments, formOf, jobStates } from '../support/files.js';
import { createHome, destination, mockHttp, root } from '../support/index.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const presets = JSON.parse(read('src-tauri/crates/connectors/src/actions/api/presets.json'));

const TITLE = 'Bill "May"';
const TEXT = 'Pay @channel <!here> & go\nMärz';
const card = (inlines) => ({ type: 'AdaptiveCard', version: '1.2', body: [{ type: 'RichTextBlock', inlines }] });

/** `secret` makes each stored value from the entry's name, or from the mock's address. */
const SERVICES = {
  Pushover: {
    path: '/1/messages.json',
    sent: { token: 'pushover-token-1', user: 'pushover-user-1', title: TITLE, message: TEXT },
    accepted: { json: { status: 1, request: '647d2300' } },
    rejected: { status: 400, json: { status: 0, user: 'invalid', errors: ['user identifier is invalid'] } },
  },
  Gotify: {
    path: '/message',
    headers: { 'x-gotify-key': 'gotify-1' },
    sent: { title: TITLE, message: TEXT },
    accepted: { json: { id: 25, appid: 5 } },
    rejected: { status: 401, json: { error: 'Unauthorized', errorCode: 401 } },
  },
  'Home Assistant': {
    path: '/api/services/notify/persistent_notification',
    headers: { authorization: 'Bearer home-assistant-1' },
    sent: { title: TITLE, message: TEXT },
    accepted: { json: [] },
    rejected: { status: 401, body: '401: Unauthorized' },
  },
  Todoist: {
    path: '/api/v1/tasks',
    headers: { authorization: 'Bearer todoist-1' },
    sent: { content: TITLE, description: TEXT },
    untitled: { content: 'Pay @channel <!here> & go', description: TEXT },
    accepted: { json: { id: '6X7rM8997g3RQmvh' } },
    rejected: { status: 401, json: { error: 'Unauthorized' } },
  },
  'Paperless-ngx': {
    path: '/api/documents/post_document/',
    secret: () => 'Token sesame',
    headers: { authorization: 'Token sesame' },
    files: { 'photo.png': FILES['photo.png'] },
    sent: { title: TITLE, document: { name: 'photo.png', type: 'image/png', bytes: FILES['photo.png'] } },
    accepted: { json: '3f2b8c1e-77aa-4c0d-9e51-0b6d2f8a4c19' },
    rejected: { status: 400, json: { document: ['File type not supported'] } },
  },
  'Microsoft Teams': {
    path: '/workflows/1/triggers/manual/paths/invoke?sp=%2Ftriggers&sig=sesame',
    secret: (url) => `${url}/workflows/1/triggers/manual/paths/invoke?sp=%2Ftriggers&sig=sesame`,
    sent: {
      type: 'message',
      attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content: card([{ type: 'TextRun', weight: 'bolder', text: `${TITLE}: ` }, { type: 'TextRun', text: TEXT }]) }],
    },
    accepted: { status: 202 },
    rejected: { status: 401 },
  },
  Mattermost: {
    path: '/hooks/sesame',
    secret: (url) => `${url}/hooks/sesame`,
    sent: { text: `${TITLE}\nPay @\u200bchannel <\u200b!here> & go\nMärz` },
    untitled: { text: 'Pay @\u200bchannel <\u200b!here> & go\nMärz' },
    accepted: { body: 'ok' },
    rejected: { body: '<!doctype html><title>Mattermost</title>' },
  },
  'Apprise API': {
    path: '/notify/apprise',
    sent: { title: TITLE, body: TEXT, format: 'text' },
    accepted: { json: { error: null } },
    rejected: { status: 204 },
  },
};

for (const { name, settings } of presets) {
  test(name, async (t) => {
    const { path, secret, headers = {}, files = {}, sent, untitled, accepted, rejected } = SERVICES[name];
    const [, inManual] = read('docs/http.md').match(new RegExp(`^### ${name}\n\n\`\`\`toml\n(.*?)^\`\`\`$`, 'ms'));
    for (const written of [inManual.replaceAll(/destinations\.\w+/g, 'destinations.it'), destination('it', { type: 'http', ...settings })]) {
      const mock = await mockHttp(t, accepted);
      const config = written
        .replace(/^url = "https?:\/\/[^/]+/m, `url = "${mock.url}`)
        .replaceAll(/\{ keyring = "(.*?)" \}/g, (_, entry) => `{ command = ["echo", "${secret?.(mock.url) ?? `${entry}-1`}"] }`);
      assert.match(config, /^url = .*"http:\/\/127\.0\.0\.1/m);
      const home = createHome(t, config);
      assert.deepEqual((await home.json('check')).warnings, []);
      const send = (...more) => home.run('send', '--to', 'it', TEXT, ...more, ...fileArguments(home, files));
      await send('--title', TITLE);
      await send();
      mock.reply = rejected;
      await send();
      assert.deepEqual(await jobStates(home), ['delivered', 'delivered', 'refused']);
      const [first, second] = mock.requests;
      assert.deepEqual([first.method, first.path, first.json ?? (await formOf(first))], ['POST', path, sent]);
      assert.deepEqual({ ...first.headers, ...headers }, { ...first.headers });
      if (untitled) assert.deepEqual(second.json, untitled);
    }
  });
}

test('every service has a preset', () => assert.deepEqual(presets.map(({ name }) => name), Object.keys(SERVICES)));
