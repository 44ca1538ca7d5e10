// Replies to mail, on a real Dovecot and a real SMTP server.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, before, test } from 'node:test';

import { answer, branch, createHome, destination, log, outbox, passWith, rule, source, states } from '../support/index.js';
import { startMail } from '../support/mail.js';

let mail;
before(async () => (mail = await startMail(null)));
after(() => mail.close());

const smtp = (name, keys) => destination(name, `${mail.smtpKeys()}\nfrom = "Desk <desk@example.test>"\n${keys}`);
const replier = (keys = '') => smtp('answer', `reply = true\n${keys}`);
const thanks = (keys) => rule('inbox', 'answer', { text: 'Thanks', ...keys });

/** Each test has a mailbox of its own. `receive` delivers mails and makes one pass. */
async function setUp(t, rest, sourceKeys = '') {
  const [mailbox, earlier] = [randomUUID(), (await mail.smtp.received()).length];
  await mail.imap.create({ mailbox });
  const inbox = source('inbox', `${mail.imapKeys()}\nmailbox = "${mailbox}"\n${sourceKeys}`);
  const home = createHome(t, inbox + rest);
  await home.ok('run', '--once');
  const receive = async (...mails) => {
    for (const each of mails) await mail.deliver({ mailbox, ...each });
    return home.run('run', '--once');
  };
  const jobs = async () => (await home.json('jobs', '--limit', '0')).reverse();
  return { home, inbox, receive, jobs, sent: async () => (await mail.smtp.received()).slice(earlier) };
}

test('a reply goes to the first usable Reply-To address, or else to From, and to nobody else', async (t) => {
  const { receive, sent, jobs } = await setUp(t, replier() + thanks());
  const replyTo = (value) => ({ from: 'from@example.org', headers: { 'Reply-To': value, Cc: 'cc@example.org' } });
  const cases = [
    [{ from: 'Pat <Pat+x@example.org>' }, 'Pat+x@example.org'],
    [{ from: '=?utf-8?q?M=C3=BCller=2C_=3Cother=40example.net=3E?= <m@example.org>' }, 'm@example.org'],
    [{ from: '=?utf-8?q?a=0D=0ABcc:_other=40example.net?= <m@example.org>' }, 'm@example.org'],
    [{ from: 'arno.replyer@example.org', headers: { 'Auto-Submitted': 'No (by hand)', 'X-Auto-Response-Suppress': 'DR, RN' } }, 'arno.replyer@example.org'],
    [replyTo('"Doe, Pat" <pat@example.net>'), 'pat@example.net'],
    [replyTo('one@example.net,\r\n two@example.net'), 'one@example.net'],
    [replyTo('Team: one@example.net, two@example.net;'), 'one@example.net'],
    [replyTo('<broken@@example.net>, two@example.net'), 'two@example.net'],
    ...['', 'nobody', '<>', 'undisclosed:;', '<a b@example.net>', '<a\u202e@example.net>', '<=?utf-8?q?a=0D=0AQUIT?=@example.net>'].map((value) => [replyTo(value), 'from@example.org']),
  ];
  assert.equal((await receive(...cases.map(([each]) => each))).code, 0);
  const expected = cases.map(([, to]) => to);
  assert.deepEqual((await sent()).map(({ to, headers }) => [to, headers.to, headers.cc ?? headers.bcc]), expected.map((to) => [[to], to, undefined]));
  assert.deepEqual((await jobs()).map(({ recipient }) => recipient), expected);
});

test('a reply stays in its thread, has one Re:, and takes no header from the sender', async (t) => {
  const { receive, sent } = await setUp(t, replier() + thanks({ attach: true }));
  const long = Array.from({ length: 40 }, (_, index) => `<${index}@x>`);
  const cases = [
    ['Price?', { 'Message-ID': '<a@x>' }, ['Re: Price?', '<a@x>', '<a@x>']],
    ['RE: re[2]:Price?', { 'Message-ID': '<c@x>', References: '<a@x>\r\n <b@x>', 'In-Reply-To': '<b@x>' }, ['Re: Price?', '<c@x>', '<a@x> <b@x> <c@x>']],
    ['Report: May', { 'Message-ID': '<d@x>', 'In-Reply-To': '<b@x>' }, ['Re: Report: May', '<d@x>', '<b@x> <d@x>']],
    ['=?utf-8?q?Gr=C3=BC=C3=9Fe=0D=0ABcc:_a@x?=', { 'Message-ID': '<e@x\r\n Bcc: a@x>', References: '=?utf-8?q?<f=0D=0ABcc:a@x>?= <g@x>' }, ['Re: Grüße Bcc: a@x', undefined, '<g@x>']],
    ['', { 'Message-ID': '' }, ['Re:', undefined, undefined]],
    ['Long', { 'Message-ID': '<h@x>', References: long.join('\r\n ') }, ['Re: Long', '<h@x>', [long[0], ...long.slice(-18), '<h@x>'].join(' ')]],
  ];
  await receive(...cases.map(([subject, headers]) => ({ subject, headers, attachments: [{ name: 'a.bin', content: 'x' }] })));
  const mails = await sent();
  assert.deepEqual(mails.map(({ subject, headers }) => [subject, headers['in-reply-to'], headers.references]), cases.map((each) => each[2]));
  for (const { headers, files } of mails) assert.deepEqual([headers['auto-submitted'], headers.bcc, files.length], ['auto-replied', undefined, 1]);
});

test('a subject of your own is kept, with Re: at most once', async (t) => {
  const { receive, sent } = await setUp(t, replier() + thanks({ title: '{{ text | trim }} {{ title }}' }));
  await receive({ subject: 'Re: Price', text: 'Re:' }, { subject: 'Price', text: 'Received:' });
  assert.deepEqual((await sent()).map(({ subject }) => subject), ['Re: Price', 'Received: Price']);
});

test('a title that looks like an encoded word arrives as it was written', async (t) => {
  const { home, sent } = await setUp(t, smtp('me', 'to = "me@example.test"'));
  const titles = ['=?utf-8?q?paid?=', `Grüße ${'ü'.repeat(60)} =?utf-8?b?DQpCY2M6IGFAeA==?= end`];
  for (const title of titles) await home.ok('send', '--to', 'me', '--title', title, 'Text');
  assert.deepEqual((await sent()).map(({ subject }) => subject), titles);
});

test('no robot, list or bounce is answered or held, its history says why, and its other jobs run', async (t) => {
  const filing = destination('seen', { type: 'mailbox', flags: ['seen'] });
  const rules = thanks({ approve: true, limit: '1/1h' }) + rule('inbox', ['log', 'seen']);
  const { home, receive, sent, jobs } = await setUp(t, replier() + log + filing + rules);
  const header = (name, value, why) => [{ headers: { [name]: value } }, why];
  const cases = [
    header('Auto-Submitted', 'auto-replied', /Auto-Submitted/),
    header('auto-submitted', 'Auto-Generated; x=no', /Auto-Submitted/),
    header('Return-Path', '<>', /bounce/),
    header('Return-Path', '<MAILER-DAEMON>', /bounce/),
    header('Content-Type', 'Multipart/Report; report-type=delivery-status; boundary=x', /bounce/),
    header('List-Id', '<news.example.org>', /mailing list/),
    header('List-Unsubscribe', '<mailto:leave@example.org>', /mailing list/),
    ...['Bulk', 'list', 'junk'].map((value) => header('Precedence', value, /Precedence/)),
    header('X-Failed-Recipients', 'gone@example.org', /bounce/),
    header('Return-Path', '<news-bounces+me=example.org@lists.example.org>', /mailing list's server/),
    header('X-Autoreply', 'yes', /automatic reply/),
    ...['All', 'DR, OOF, AutoReply'].map((value) => header('X-Auto-Response-Suppress', value, /Suppress/)),
    header('Reply-To', 'noreply@example.org', /no-reply/),
    header('Reply-To', 'DESK@example.test', /own address/),
    ...['MAILER-DAEMON@example.org', 'postmaster@example.org'].map((from) => [{ from }, /bounce/]),
    ...['no-reply', 'NoReply+1', 'do_not_reply', 'shop-noreply'].map((name) => [{ from: `${name}@example.org` }, /no-reply/]),
    ...['owner-news', 'news-request', 'news-bounces+a'].map((name) => [{ from: `${name}@example.org` }, /list's server/]),
    ...['desk@example.test', mail.user].map((from) => [{ from }, /own address/]),
  ];
  assert.equal((await receive(...cases.map(([each]) => each))).code, 0);
  const [replies, others] = [true, false].map((is) => async () => (await jobs()).filter((job) => (job.destination === 'answer') === is));
  const declined = await replies();
  assert.equal(declined.length, cases.length);
  declined.forEach((job, index) => {
    assert.deepEqual([job.state, job.needs_human, job.receipt, job.attempts], ['dropped', false, null, 0], JSON.stringify(cases[index]));
    assert.match(job.cause, cases[index][1]);
  });
  assert.deepEqual((await others()).map(({ state }) => state), Array(cases.length * 2).fill('delivered'));
  assert.deepEqual(home.sql('queue.db', 'SELECT * FROM tallies WHERE count != 0'), []);
  assert.equal((await home.json('audit')).unaccounted, 0);

  const { id, item } = declined[5];
  assert.match((await home.ok('why', item)).stdout, /to answer: dropped\n[^]*No reply is sent, as the mail comes from a mailing list/);
  assert.match((await home.ok('preview')).stdout, /to answer\n +No reply is sent, as/);
  for (const command of ['retry', 'approve']) assert.match((await home.run(command, id)).stderr, /is a reply that Waybill does not send/);
  await home.run('replay', item);
  assert.deepEqual(await replies(), declined);

  await receive({ from: 'pat@example.org' });
  assert.deepEqual([(await replies()).at(-1).hold, await sent()], ['approval', []]);
});

test('a step runs for a robot only if something other than a reply can follow', async (t) => {
  const sorting = rule('inbox', undefined, { name: 'sort', via: 'label' }) + branch('log', { when: "result == 'other'" }) + branch('answer', { approve: true });
  const steps = answer('draft', '"Draft"') + answer('label', '"client"');
  const { home, inbox, receive, sent, jobs } = await setUp(t, replier() + log + steps + rule('inbox', 'answer', { via: 'draft' }) + sorting);
  await receive({ from: 'desk@example.test' });
  assert.deepEqual([await states(home), home.exists('draft.jsonl')], [['answer dropped', 'label delivered', 'answer dropped'], false]);

  // With another address of its own it may answer, and a replay must not skip the step.
  home.configure(inbox + replier().replace('desk@', 'other@') + steps + rule('inbox', 'answer', { via: 'draft' }));
  await home.run('replay', (await jobs())[0].item, '--rule', 'inbox to answer');
  assert.deepEqual((await sent()).map(({ to, text }) => [to, text]), [[['desk@example.test'], 'Draft\n']]);
});

test('an approval shows the recipient, and holds for no other', async (t) => {
  const { home, inbox, receive, sent, jobs } = await setUp(t, replier() + thanks({ approve: true }));
  const forged = { from: '"boss@example.org" <client@example.org>', headers: { 'Reply-To': 'elsewhere@example.net' } };
  await receive(forged, forged);
  const [first, second] = await jobs();
  for (const args of [['approve'], ['jobs'], ['why', first.item], ['preview']]) {
    assert.match((await home.ok(...args)).stdout, /(reply to|Recipient) +elsewhere@example\.net/, args[0]);
    assert.match((await home.ok(...args, '--json')).stdout, /"recipient":"elsewhere@example\.net"/, args[0]);
  }

  // The destination stops replying between the look and the approval.
  home.configure(inbox + smtp('answer', 'to = "me@example.test"') + thanks({ approve: true }));
  const [again] = await home.json('approve', first.id);
  assert.deepEqual([again.hold, again.recipient, await sent()], ['approval', null, []]);
  assert.match(again.note, /recipient is no longer/);

  // A source that is removed takes nothing back.
  home.configure(replier());
  await home.ok('approve', second.id);
  assert.deepEqual((await sent()).map(({ to }) => to), [['elsewhere@example.net']]);
});

test('an address that the server refuses, or none at all, blocks no other reply', async (t) => {
  const { home, receive, sent } = await setUp(t, replier() + thanks());
  await mail.smtp.answer({ to: 'gone@example.org', reply: '550 5.1.1 No such user' });
  await receive({ from: 'gone@example.org' }, { from: 'Nobody' }, { from: 'pat@example.org' });
  assert.deepEqual((await sent()).map(({ to }) => to), [['pat@example.org']]);
  assert.deepEqual((await home.json('dead')).map(({ scope, cause }) => [scope, cause]), [
    ['message', 'The mail has no usable address in Reply-To or From'],
    ['message', '127.0.0.1 refused mail for gone@example.org'],
  ]);
});

test('with require_auth, a mail that did not pass is not answered', async (t) => {
  const { receive, sent, jobs } = await setUp(t, replier() + thanks(), 'require_auth = true\nauth_server = "mx.example.test"');
  const judged = (from, verdict) => ({ from, headers: { 'Authentication-Results': `mx.example.test; dmarc=${verdict} header.from=example.org` } });
  await receive(judged('forged@example.org', 'fail'), judged('pat@example.org', 'pass'));
  assert.deepEqual((await sent()).map(({ to }) => to), [['pat@example.org']]);
  assert.match((await jobs())[0].cause, /did not pass DMARC/);
});

test('what is no mail is refused without an approval, whatever its fields say', async (t) => {
  const { home, sent, jobs } = await setUp(t, outbox() + replier() + rule('relay', 'answer', { approve: true }));
  await passWith(home, { text: 'Hi', from: 'a@example.org', reply_to: ['a@example.org'], headers: {} });
  assert.equal((await home.run('send', '--to', 'answer', 'Hi')).code, 1);
  await home.run('retry', '--all');
  const refusal = ['refused', 'answer only replies to the items of imap sources, and this is not one'];
  assert.deepEqual([(await jobs()).map(({ state, cause }) => [state, cause]), await sent()], [[refusal, refusal], []]);
});
