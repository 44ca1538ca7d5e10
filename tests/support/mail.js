import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

import { root, tools } from './paths.js';

/**
 * Starts Dovecot, an SMTP server and a mock OAuth provider on loopback, until the test `t` ends.
 * Outside a test, pass `null` and call `close`. `dovecot` holds further lines for its configuration.
 *
 * The result has `user`, `password`, `caFile`, `oauthUrl` and the ports that mail/serve.py names.
 * Its `imap`, `smtp` and `oauth` call the methods of the classes in mail/, with named arguments:
 * `await mail.imap.messages({ mailbox: 'Archive' })`, `await mail.smtp.received()`.
 */
export async function startMail(t, { dovecot = '' } = {}) {
  const python = join(tools, 'venv', 'bin', 'python');
  if (!existsSync(python)) throw new Error(`${python} is missing: \`make test\` installs it`);
  const script = join(root, 'tests', 'support', 'mail', 'serve.py');
  const child = spawn(python, ['-B', script, dovecot], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const close = () => (child.stdin.end(), exited);
  t?.after(close);

  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const read = async () => {
    const { value, done } = await lines.next();
    if (done) throw new Error('The mail servers stopped; their error is above');
    return JSON.parse(value);
  };
  const call = (name, named = {}) => (child.stdin.write(`${JSON.stringify([name, named])}\n`), read());
  const remote = (server) => new Proxy({}, { get: (_, method) => (named) => call(`${server}.${method}`, named) });

  const addresses = await read();
  const account = (type, port, security) => `type = "${type}"
host = "127.0.0.1"
port = ${port}
security = "${security}"
ca_file = "${addresses.caFile}"
user = "${addresses.user}"`;
  const withPassword = `password = "${addresses.password}"`;
  return {
    ...addresses,
    imap: remote('imap'),
    smtp: remote('smtp'),
    oauth: remote('oauth'),
    /** The keys of an `imap` source, as TOML. */
    imapKeys: (login = withPassword) => `${account('imap', addresses.imapTlsPort, 'tls')}\n${login}`,
    /** The keys of an `smtp` destination but `from` and `to`, as TOML. */
    smtpKeys: (login = withPassword) => `${account('smtp', addresses.smtpStarttlsPort, 'starttls')}\n${login}`,
    /** Composes a mail and puts it in a mailbox. Returns its UID. */
    deliver: ({ mailbox, flags, ...mail } = {}) => call('imap.deliver', { raw: compose(mail), mailbox, flags }),
    close,
  };
}

/** A mail's source. `attachments` are `{ name, type, content }`, and `headers` come first. */
function compose({ from = 'sender@example.org', subject = 'Hello', text = 'Text', headers, attachments } = {}) {
  const plain = `Content-Type: text/plain; charset=utf-8\r\n\r\n${text}\r\n`;
  const attached = ({ name, type = 'application/octet-stream', content }) =>
    `Content-Type: ${type}\r\nContent-Disposition: attachment; filename="${name}"\r\n` +
    `Content-Transfer-Encoding: base64\r\n\r\n${Buffer.from(content).toString('base64').replace(/.{76}/g, '$&\r\n')}\r\n`;
  const mixed = (parts) =>
    `Content-Type: multipart/mixed; boundary=part\r\n\r\n${parts.map((part) => `--part\r\n${part}`).join('')}--part--\r\n`;
  const head = Object.entries({
    ...headers,
    From: from,
    To: 'reader@example.test',
    Subject: subject,
    Date: headers?.Date ?? new Date().toUTCString().replace('GMT', '+0000'),
    'Message-ID': headers?.['Message-ID'] ?? `<${randomUUID()}@example.org>`,
    'MIME-Version': '1.0',
  });
  const body = attachments ? mixed([plain, ...attachments.map(attached)]) : plain;
  return head.map(([name, value]) => `${name}: ${value}\r\n`).join('') + body;
}
