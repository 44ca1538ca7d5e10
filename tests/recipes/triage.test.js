import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createHome, mockHttp, services } from '../support/index.js';
import { killAtEachPoint } from '../support/kills.js';
import { startMail } from '../support/mail.js';
import { recipe } from '../support/recipes.js';

const TITLE = 'Triage mail with a model';
/** Each mail's subject, and how the model words its label. */
const ANSWERS = { Outage: '**Urgent**', Invoice: '"receipt".', Weekly: 'NEWSLETTER\n', Hello: 'Other.' };
const attachments = [{ name: 'invoice.pdf', type: 'application/pdf', content: '%PDF' }, { name: 'logo.png', content: 'x' }];

async function servers(t) {
  const label = ({ json }) => ({ json: { choices: [{ message: { content: ANSWERS[json.messages.at(-1).content.split('\n')[0]] } }] } });
  return { mail: await startMail(t), model: await mockHttp(t, label), phone: await mockHttp(t, services.ntfy.accepted) };
}

/** A home that has had its first sync, with the four mails newly in its emptied mailboxes. */
async function withMail(t, { mail, model, phone }) {
  const { user, password, caFile: ca_file } = mail;
  const account = (port, security) => ({ host: '127.0.0.1', port, security, user, password, ca_file });
  const home = createHome(t, recipe(TITLE, {
    'sources.inbox': account(mail.imapTlsPort, 'tls'),
    'destinations.accountant': account(mail.smtpStarttlsPort, 'starttls'),
    'destinations.label': { url: model.url },
    'destinations.phone': { url: `${phone.url}/mail` },
  }));
  for (const mailbox of ['INBOX', 'Archive', 'Newsletters']) {
    for (const { uid } of await mail.imap.messages({ mailbox })) await mail.imap.remove({ uid, mailbox });
  }
  await home.ok('run', '--once');
  for (const subject of Object.keys(ANSWERS)) await mail.deliver({ subject, ...(subject === 'Invoice' && { attachments }) });
  model.requests.length = phone.requests.length = 0;
  return home;
}

async function assertFiled({ mail }) {
  const subjects = async (mailbox) => (await mail.imap.messages({ mailbox })).map(({ subject }) => subject);
  assert.deepEqual([await subjects('INBOX'), await subjects('Archive'), await subjects('Newsletters')], [['Outage', 'Hello'], ['Invoice'], ['Weekly']]);
}

test(TITLE, async (t) => {
  const all = await servers(t);
  const { mail, model, phone } = all;
  for (const mailbox of ['Archive', 'Newsletters']) await mail.imap.create({ mailbox });

  await t.test('each mail is labelled once and takes its way, also after a refusal', async () => {
    const home = await withMail(t, all);
    assert.deepEqual((await home.json('check')).warnings, []);
    await mail.smtp.answer({ to: 'books@example.org', reply: '550 No such user' });
    await home.run('run', '--once');
    assert.deepEqual(await mail.imap.messages({ mailbox: 'Archive' }), []);
    await mail.smtp.answer({ to: 'books@example.org' });
    await home.ok('retry', '--to', 'accountant');

    await assertFiled(all);
    assert.equal(model.requests.length, 4);
    assert.match(model.requests[0].json.messages[0].content, /from sender@example\.org.*\nurgent\nreceipt\nnewsletter\nother$/s);
    assert.deepEqual(phone.requests.map(({ headers, body }) => [headers['x-title'], body]), [['From sender@example.org', 'Outage']]);
    const forwarded = (await mail.smtp.received()).map(({ subject, files }) => [subject, files.map(({ name, base64 }) => [name, atob(base64)])]);
    assert.deepEqual(forwarded, [['Invoice', [['invoice.pdf', '%PDF']]]]);
    assert.ok((await mail.imap.messages()).every(({ flags }) => !flags.includes('\\Seen')));
  });

  await t.test('a kill at any point loses nothing, and repeats no notification or mail', (t) =>
    killAtEachPoint(t, async (killable) => {
      const [home, earlier] = [await withMail(t, all), (await mail.smtp.received()).length];
      await killable(home, 'run', '--once');
      await home.run('run', '--once');
      const arrived = async () => ({ phone: phone.requests.length, accountant: (await mail.smtp.received()).length - earlier });
      // The person looks, and says what became of each doubt. A cut step or move is tried again by itself.
      for (const { id, destination } of await home.json('dead')) await home.ok((await arrived())[destination] ? 'arrived' : 'retry', id);
      await home.ok('run', '--once');

      assert.deepEqual(await arrived(), { phone: 1, accountant: 1 });
      await assertFiled(all);
      assert.ok(model.requests.length <= 5, 'only the question that was cut off is asked again');
      assert.deepEqual(home.sql('queue.db', 'SELECT stage, count(*) AS jobs FROM jobs GROUP BY 1'), [{ stage: 'delivered', jobs: 8 }]);
    }));
});
