// The memory that it takes to forward a mail's large attachment.

import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';

import { formOf, jobStates } from '../support/files.js';
import { createHome, destination, mockHttp, rule, services, source, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { memory, report } from './tools.js';

export async function forward() {
  const [mail, chat] = [await startMail(null), await mockHttp(null, services.telegram.accepted)];
  const inbox = source('inbox', `${mail.imapKeys()}\nbackfill = true`);
  const home = createHome(null, inbox + destination('chat', services.telegram.keys(chat.url)) + rule('inbox', 'chat', { attach: true }));
  const hub = await home.start();
  await until(async () => (await home.component('inbox')).last_success);
  const before = memory(hub.pid, 'VmHWM');
  const content = randomBytes(50_000_000);
  await mail.deliver({ attachments: [{ name: 'film.bin', content }] });
  await until(async () => (await jobStates(home))[0] === 'delivered', 'the delivery', { timeout: 600_000, every: 1000 });
  assert.ok((await formOf(chat.requests.at(-1))).document.bytes.equals(content));
  report('forwarding a 50 MB attachment: peak RSS', memory(hub.pid, 'VmHWM'), 'MiB');
  report('  before the mail', before, 'MiB');
  chat.close();
  await Promise.all([home.close(), mail.close()]);
}
