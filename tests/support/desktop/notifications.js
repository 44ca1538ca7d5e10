import { writeFileSync } from 'node:fs';

import { until } from '../wait.js';

// `dunstctl history` needs systemd's busctl, which containers lack.
const HISTORY = `
import json
from gi.repository import Gio
dunst = "org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.dunstproject.cmd0"
reply = Gio.bus_get_sync(Gio.BusType.SESSION).call_sync(*dunst, "NotificationListHistory", None, None, 0, -1)
print(json.dumps(reply.unpack()[0]))`;

/** A real notification daemon, dunst. */
export class Notifications {
  #desktop;

  static async start(desktop) {
    const notifications = new Notifications();
    notifications.#desktop = desktop;
    // dunst asks its `dmenu` program which button was pressed.
    const settings = [
      '[global]',
      'markup = full',
      'font = DejaVu Sans 10',
      'width = 400',
      'stack_duplicates = false',
      'history_length = 0',
      `dmenu = /usr/bin/grep -m1 -F -f ${desktop.path('button')}`,
      '[stay]',
      'timeout = 0',
    ];
    writeFileSync(desktop.path('dunstrc'), `${settings.join('\n')}\n`);
    notifications.daemon = desktop.spawn('dunst', ['-config', desktop.path('dunstrc')]);
    await desktop.untilOwned('org.freedesktop.Notifications');
    return notifications;
  }

  /** How many are on screen or waiting for room. */
  async count() {
    const count = async (which) => Number(await this.#desktop.run('dunstctl', 'count', which));
    return (await count('displayed')) + (await count('waiting'));
  }

  /** Waits until at least `count` are on screen. */
  appear(count = 1) {
    return until(async () => (await this.count()) >= count, `${count} notifications`, { every: 100 });
  }

  /** Closes them all, and gives every `{ title, body }` so far, oldest first. Bodies are markup. */
  async history() {
    await this.#desktop.run('dunstctl', 'close-all');
    const entries = JSON.parse(await this.#desktop.run('/usr/bin/python3', '-c', HISTORY));
    return entries.sort((a, b) => a.id - b.id).map(({ summary, body }) => ({ title: summary, body }));
  }

  /** Presses a button of a notification on screen. */
  press(label) {
    writeFileSync(this.#desktop.path('button'), `#${label} (`);
    return this.#desktop.run('dunstctl', 'context');
  }

  /** Clicks the top notification itself. */
  click() {
    return this.#desktop.run('dunstctl', 'action', '0');
  }
}
