// At logout the display, the bus and the signals go in any order. A message is on its way each time.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { createDesktop } from '../support/desktop.js';
import { assertStoppedCleanly } from '../support/desktop/logout.js';
import { binary } from '../support/paths.js';
import { until } from '../support/index.js';

/** The command takes a second from when the file `go` appears, which is within the time that a stop allows. */
const config = `
  [sources.relay]
  type = "outbox"
  path = "outbox.jsonl"

  [destinations.slow]
  type = "command"
  run = ["sh", "-c", "touch begun; until [ -e go ]; do sleep 0.05; done; sleep 1"]
`;

async function startSending(t, start = (desktop, home) => desktop.startApp(home)) {
  const desktop = await createDesktop(t, { notifications: false });
  const home = desktop.createHome(config);
  home.write('outbox.jsonl', '');
  const app = await start(desktop, home);
  await desktop.tray.shows(/Quit/);
  home.append('outbox.jsonl', { to: 'slow', text: 'on its way' });
  await until(() => home.exists('begun'), 'the command');
  return { desktop, home, app };
}

const endings = {
  'the bus goes away, and then SIGTERM comes': async ({ bus }, app) => {
    await bus.kill();
    app.child.kill('SIGTERM');
  },
  'the display goes away': ({ display }) => display.stop(),
  'the display goes away while SIGTERM is obeyed': ({ display, bus }, app) => {
    app.child.kill('SIGTERM');
    return Promise.all([display.stop(), bus.stop()]);
  },
  'SIGHUP follows SIGTERM, as from systemd': (_, app) => {
    app.child.kill('SIGTERM');
    app.child.kill('SIGHUP');
  },
};

describe('the outcome is recorded and the stores are closed when', { concurrency: 2 }, () => {
  for (const [name, end] of Object.entries(endings)) {
    test(name, async (t) => {
      const { desktop, home, app } = await startSending(t);
      await end(desktop, app);
      home.write('go', '');
      await assertStoppedCleanly(app, home);
      assert.deepEqual((await home.json('jobs')).map(({ state }) => state), ['delivered']);
    });
  }
});

test('under nohup the app goes on after SIGHUP', async (t) => {
  const underNohup = (desktop, home) => desktop.spawn('nohup', [binary('waybill-desktop'), '--hidden'], { env: home.env });
  const { home, app } = await startSending(t, underNohup);
  app.child.kill('SIGHUP');
  home.write('go', '');
  home.append('outbox.jsonl', { to: 'slow', text: 'afterwards' });
  await until(async () => (await home.json('audit')).jobs.delivered === 2, 'both deliveries');
  assert.equal((await app.stop()).code, 0);
  await assertStoppedCleanly(app, home);
});
