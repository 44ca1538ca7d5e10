import assert from 'node:assert/strict';
import { test } from 'node:test';

import { keys } from '../support/desktop.js';
import { mockHttp, until } from '../support/index.js';
import { accessibilityFaults, discord, feed, file, openApp, outbox } from './window-support.js';

const THEMES = { light: 'Adwaita', dark: 'Adwaita:dark' };

/** Has something in every list: a refusal, a doubt, an unreadable line and a sender who was rejected. */
async function troubled(t) {
  const blog = await mockHttp(t, feed(['Announcing Rust 1.96', 'Notes on SQLite’s WAL', 'A year of small tools']));
  const refusing = await mockHttp(t, { status: 403, json: { message: 'Missing Access', code: 50001 } });
  const cutting = await mockHttp(t, 'cut');
  const config = [
    outbox('scripts', 'allow = ["backup@example.org", "@ci.example.org"]'),
    `[sources.blog]\ntype = "feed"\nurl = "${blog.url}"\nbackfill = true\n`,
    discord('team', refusing),
    discord('family', cutting),
    file('journal'),
    `[[rules]]\nname = "Rust posts"\nfrom = "blog"\nwhen = "'rust' in title | lower"\nto = "journal"\n`,
  ].join('');
  const lines = [
    { from: 'backup@example.org', to: 'team', text: 'Nightly backup finished: 41 GB in 12 minutes' },
    { from: 'build@ci.example.org', to: 'team', text: 'Release 2.4.1 is ready to publish' },
    { from: 'backup@example.org', to: 'family', text: 'The holiday photos are copied' },
    { from: 'offers@example.com', to: 'team', text: 'Ten percent off' },
    '{"text": "half a line',
  ];
  return { config, lines };
}

for (const [theme, GTK_THEME] of Object.entries(THEMES)) {
  test(`axe finds no serious fault in any ${theme} view`, async (t) => {
    const { home, window, user } = await openApp(t, undefined, { env: { GTK_THEME } });
    assert.equal(await window.run('return matchMedia("(prefers-color-scheme: dark)").matches'), theme === 'dark');

    const faults = [];
    async function view(name, text) {
      await window.shows(text);
      await window.screenshot(`${theme}-${name}`);
      faults.push(...(await accessibilityFaults(window)).map((fault) => `${name}: ${fault}`));
    }
    async function sheet(name, text) {
      await view(name, text);
      await window.press(keys.escape);
      await user.sheetsClosed();
    }

    await view('welcome', 'Welcome to Waybill');
    await user.go('Needs you');
    await view('needs-nothing', 'Nothing needs you');
    await user.go('Status');
    await view('status-fine', '0 delivered');

    const { config, lines } = await troubled(t);
    home.append('scripts.jsonl', lines);
    home.configure(config);
    await until(async () => (await home.json('dead')).length === 2, 'the refusal and the doubt');
    await view('status', /Missing Access[^]*1 delivered/);
    await user.press('Fix and retry…');
    await sheet('repair', 'Retry 2 messages');
    await user.go('Needs you');
    await view('needs-you', /It arrived[^]*Unreadable/);
    await user.go('History');
    await view('history', 'Announcing Rust');
    await user.open('Nightly backup');
    await sheet('item', 'To team: refused');

    for (const [page, kind] of [['Sources', 'source'], ['Destinations', 'destination']]) {
      await user.go(page);
      await view(`${kind}s`, `Add ${kind}`);
      await user.press(`Add ${kind}`);
      await view(`${kind}-types`, `Add a ${kind}`);
      const { reply } = await window.invoke('request', { request: { type: 'catalog' } });
      for (const [index, { type }] of reply[`${kind}s`].entries()) {
        await window.click(`(//dialog//li/button)[${index + 1}]`);
        await user.open('More settings');
        await view(`${kind}-${type}`, 'What rules and the history call it');
        await user.press('Back');
      }
      await user.press('Close');
    }

    await user.go('Rules');
    await view('rules', 'title contains “rust”');
    await user.open('Rust posts');
    await sheet('rule', '1 of the last 3 items');
    await user.go('Allowlists');
    await view('allowlists', 'offers@example.com');
    await user.press('Remove backup@example.org');
    await sheet('removal', 'This drops');
    await user.go('General');
    await user.press('Check now');
    await view('general', 'none is unaccounted');
    await user.press('Quit Waybill…');
    await sheet('quit', '2 sources will not be checked');

    assert.deepEqual(faults, []);
  });
}
