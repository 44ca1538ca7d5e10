import { writeFileSync } from 'node:fs';

import { until } from '../wait.js';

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
    const [entries] = JSON.parse(await this.#desktop.run('dunstctl', 'history')).data;
    entries.sort((a, b) => a.id.data - b.id.data);
    return entries.map((entry) => ({ title: entry.summary.data, body: entry.body.data }));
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
