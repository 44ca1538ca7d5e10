// Problems that come from what is around Waybill: its file, the desktop, the network, permissions and a provider.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { createHome, destination, rule, until } from '../support/index.js';
import { startMail } from '../support/mail.js';
import { runCases } from './window-steps.js';
import { accessibilityFaults, file, openApp, outbox } from './window-support.js';

const SECRET = 'planted-plain-secret';
const SCRIPT = `[destinations.script]\ntype = "command"\nrun = ["true"]\nenv = { TOKEN = "${SECRET}" }\n`;
const GOOD = `# Mine\n${file('log')}${SCRIPT}`;
const EDITOR = 'The text of waybill.toml';

const CASES = {
  async 'a mistake in the file at the start, and a desktop without notifications'({ desktop, home, repair, onCard, window, user, isOver }) {
    await repair('raise no notification', 'Details…');
    await window.shows('This ends by itself');
    await desktop.startNotifications();
    await user.press('Close');

    await onCard('automations run until', 'Fix…');
    await window.shows(/line 8: not valid TOML[^]*Start with a new one/);
    assert.ok(!(await window.text()).includes(SECRET));
    await user.press('Fix the text…');
    // The caret is at the end of the line at fault, so the keyboard alone will do.
    await window.press(...'" }', keys.tab, keys.tab, keys.enter);
    await window.shows(/Not saved. waybill.toml, line 3: .*did you mean/);
    assert.match(home.read('waybill.toml'), /secret\n/);
    await window.screenshot('problem-file-editor');
    assert.deepEqual(await accessibilityFaults(window), []);
    await window.press(keys.escape);
    await user.press('Keep editing');

    home.configure(`${home.read('waybill.toml')}# Meanwhile\n`);
    await user.fill(EDITOR, GOOD.replaceAll('\n', keys.enter));
    await user.press('Check and save');
    await window.shows('changed while you were editing');
    await user.press('Replace it with this text');
    await isOver();
    assert.equal(home.read('waybill.toml'), GOOD);
    assert.deepEqual(await window.invoke('request', { request: { type: 'invalid_file' } }), { reply: null });
    // A change tells the window of the notifications' end sooner than the engine's next tick would.
    await until(async () => (await home.ok('recheck')) && (await window.text()).includes('All automations are running'));
  },

  async 'a file that is spoilt, unreadable or deleted while Waybill runs'({ home, onCard, window, user, isOver }) {
    const spoilt = { 1: `${GOOD}token = ${SECRET}\r\n`, 2: Buffer.from([0x23, 0xff, 0x0a]), 3: undefined };
    for (const [number, content] of Object.entries(spoilt)) {
      if (content) home.configure(content);
      else rmSync(home.path('waybill.toml'));
      await onCard('are not applied', 'Fix…');
      await user.press('Go back to the last good one…');
      await user.press('Go back');
      const kept = `waybill.invalid-${number}.toml`;
      if (content) await window.shows(kept);
      if (number === '1') await window.screenshot('problem-file-reverted');
      await isOver();
      assert.equal(home.read('waybill.toml'), GOOD);
      assert.deepEqual(home.exists(kept) ? readFileSync(home.path(kept)) : undefined, content && Buffer.from(content));
    }
    assert.equal(statSync(home.path('waybill.invalid-1.toml')).mode & 0o077, 0);
    const withSecret = readdirSync(home.dir).filter((name) => statSync(home.path(name)).isFile() && home.read(name).includes(SECRET));
    assert.deepEqual(withSecret, ['waybill.invalid-1.toml', 'waybill.toml']);
    assert.match(home.read('waybill.log'), /the configuration is invalid/);
  },

  async 'a file that may not be read'({ home, saved, write, repair, window, user, isOver, arrives }) {
    write('locked', { to: 'freed', text: 'Hello' });
    chmodSync(home.path('locked.jsonl'), 0o000);
    await saved(outbox('locked') + file('freed'));
    await repair('no permission to read', 'Grant access…');
    assert.doesNotMatch(await window.text(), /Open the system’s settings/);
    await user.press('Check access');
    await window.find('dialog [role=alert]');
    chmodSync(home.path('locked.jsonl'), 0o600);
    await user.press('Check access');
    await isOver();
    await arrives('freed', 'Hello');
  },

  async 'copies of files that cannot be removed'({ t, home, saved, repair, user, isOver }) {
    const elsewhere = createHome(t);
    elsewhere.write('photo.jpg', 'Photo');
    await saved(`${destination('album', { type: 'folder', path: 'album' })}enabled = false\n`);
    await home.run('send', '--to', 'album', '--file', elsewhere.path('photo.jpg'), 'Look');
    const copies = home.path('files', readdirSync(home.path('files'))[0]);
    chmodSync(copies, 0o500);
    await repair('album is disabled', 'Fix…');
    await user.press('Enable album');
    await isOver();
    await repair('cannot be removed', 'Details…');
    chmodSync(copies, 0o700);
    await user.press('Try again');
    await isOver();
    assert.deepEqual([readdirSync(home.path('files')), home.read('album/photo.jpg')], [[], 'Photo']);
  },

  async 'a computer that is offline'({ home, saved, write, repair, window, isOver }) {
    const names = ['one', 'two', 'three'];
    const hook = (scheme) => (name) => destination(name, { type: 'webhook', url: `${scheme}://${name}.test/`, timeout: '2s' }) + rule('net', name);
    const config = (scheme) => outbox('net') + names.map(hook(scheme)).join('');
    const delivered = async () => (await home.json('jobs')).filter((job) => names.includes(job.destination) && job.state === 'delivered').length;
    await saved(config('http'));
    write('net', { text: 'Before' });
    await until(async () => (await delivered()) === 3);
    await saved(config('https'));
    write('net', { text: 'During' });
    await repair('This computer is offline', 'Details…');
    await window.shows('This ends by itself when the network is back');
    await saved(config('http'));
    await home.ok('recheck');
    await until(async () => (await delivered()) === 6);
    await isOver();
  },

  async 'a mail account that needs sign-in'({ t, home, saved, write, repair, window, user, isOver }) {
    const mail = await startMail(t);
    const login = `oauth = { provider = "google", client_id = "test", auth_url = "${mail.oauthUrl}/authorize", token_url = "${mail.oauthUrl}/token" }`;
    const post = `[destinations.post]\n${mail.smtpKeys(login)}\nfrom = "${mail.user}"\nto = "${mail.user}"\n`;
    await saved(`[sources.inbox]\n${mail.imapKeys(login)}\n${outbox('m')}${post}`);
    write('m', { to: 'post', text: 'Waited' });
    await window.shows('1 message to post');
    await repair('comes from inbox', 'Sign in…');
    await user.press('Sign in');
    await fetch(await until(() => window.run('return document.querySelector("dialog input[readonly]")?.value')));
    await isOver();
    await until(async () => (await mail.smtp.received()).length === 1);
    await saved(file('log'));
    assert.equal((await home.json('dead')).length, 0);
  },
};

/** Answers plain requests itself and never opens a tunnel, so that no https address can be reached through it. */
async function startProxy(t) {
  const tunnels = [];
  const server = createServer((request, response) => request.resume().on('end', () => response.end('{}')));
  server.on('connect', (_, socket) => tunnels.push(socket.on('error', () => socket.destroy())));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => (server.close(), server.closeAllConnections(), tunnels.forEach((socket) => socket.destroy())));
  return `http://127.0.0.1:${server.address().port}`;
}

test('the window ends each problem of Waybill’s surroundings', async (t) => {
  const [proxy, programs] = [await startProxy(t), createHome(t)];
  programs.write('xdg-open', '#!/bin/sh\n', { mode: 0o755 });
  const env = { http_proxy: proxy, https_proxy: proxy, no_proxy: '127.0.0.1,localhost', PATH: `${programs.dir}:${process.env.PATH}` };
  // Root ignores permissions unless it gives up the right to.
  const runWith = process.getuid() === 0 ? ['setpriv', '--bounding-set', '-dac_override,-dac_read_search'] : [];
  const twoMistakes = GOOD.replace('"file"', '"fiel"').replace('" }', '');
  await runCases(t, await openApp(t, twoMistakes, { env, runWith, notifications: false, keyring: true }), CASES);
});
