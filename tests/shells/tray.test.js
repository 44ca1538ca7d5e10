// A refusal, from the icon to Retry, the window and logout, in the shells that people have. Run by `make test-shells`.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { assertStoppedCleanly } from '../support/desktop/logout.js';
import { accepted, discordRelay, missingAccess } from '../support/desktop/relay.js';
import { until } from '../support/index.js';
import { icons, Screen } from './screen.js';
import { startGnome, startSway } from './shells.js';

const RIGHT_BUTTON = 3;

for (const [name, startShell] of Object.entries({ gnome: startGnome, sway: startSway })) {
  test(`in ${name} a refusal shows in the tray and as a notification, and Retry delivers in order`, async (t) => {
    const desktop = await createDesktop(t, { tray: false, notifications: false });
    const screen = new Screen(desktop);
    const { compositor, env } = await startShell(t, desktop);
    await desktop.untilOwned('org.kde.StatusNotifierWatcher');
    const { discord, home, relay, delivered } = await discordRelay(t, desktop, missingAccess);
    const app = await desktop.startApp(home, { env });
    try {
      await screen.icon(icons.fine);

      relay('first', 'second', 'third');
      const icon = await screen.icon(icons.needsYou);
      // The menu is still closed, so these words are the notification's.
      await screen.text(/Missing Access/);
      await screen.save(`${name}-notification`);
      await screen.click(icon, RIGHT_BUTTON);
      const retry = await screen.text(/Retry 3 messages to team/);
      await screen.save(`${name}-menu`);
      assert.equal(discord.requests.length, 1);

      discord.reply = accepted;
      await screen.click(retry);
      await until(async () => (await home.json('audit')).jobs.delivered === 3, 'every delivery');
      assert.deepEqual(delivered(), ['first', 'second', 'third']);
      await screen.icon(icons.fine);

      await desktop.launch(home, { env }).exited;
      await screen.text(/Allowlists/);
    } finally {
      await screen.save(`${name}-last`);
    }

    await compositor.kill();
    await assertStoppedCleanly(app, home);
  });
}
