import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { Notifications } from './desktop/notifications.js';
import { Tray } from './desktop/tray.js';
import { Window } from './desktop/window.js';
import { createHome } from './home.js';
import { binary } from './paths.js';
import { Process } from './process.js';
import { until } from './wait.js';

export { keys } from './desktop/window.js';

/**
 * A private desktop, ended with the test `t`: a display, a session bus and a user's folders, plus
 * the services that the options ask for. Outside a test, pass `null` and call `close`.
 */
export async function createDesktop(t, { bus = true, tray = bus, notifications = bus, keyring = false } = {}) {
  const desktop = new Desktop();
  t?.after(() => desktop.close());
  await Promise.all([desktop.startDisplay(), bus && desktop.startBus()]);
  await Promise.all([
    tray && desktop.startTray(),
    notifications && desktop.startNotifications(),
    keyring && desktop.startKeyring(),
  ]);
  return desktop;
}

class Desktop {
  #processes = [];
  #homes = [];

  constructor() {
    this.dir = mkdtempSync(join(tmpdir(), 'waybill-desktop-'));
    mkdirSync(this.path('run'), { mode: 0o700 });
    this.env = {
      HOME: this.dir,
      XDG_RUNTIME_DIR: this.path('run'),
      XDG_CONFIG_HOME: this.path('.config'),
      XDG_DATA_HOME: this.path('.local/share'),
      XDG_CACHE_HOME: this.path('.cache'),
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path('bus')}`,
      WAYLAND_DISPLAY: undefined,
      GDK_BACKEND: 'x11',
      NO_AT_BRIDGE: '1',
      // Xvfb has no GPU, and emulating one is slow.
      WEBKIT_DISABLE_COMPOSITING_MODE: '1',
    };
  }

  path(name) {
    return join(this.dir, name);
  }

  /** Like `createHome`, for commands that run on this desktop. */
  createHome(config, { env } = {}) {
    const home = createHome(null, config, { env: { ...this.env, ...env } });
    this.#homes.push(home);
    return home;
  }

  /** Starts the app on `home`, and waits until its hub runs. Returns its `Process`. */
  async startApp(home, { args = ['--hidden'], env } = {}) {
    const app = this.launch(home, { args, env });
    const ready = () => !app.running || app.stderr.includes('Waybill is running');
    await until(ready, () => `the app to start\n${app.stderr}`);
    assert.ok(app.running, `The app exited at once: ${app.stderr}`);
    return app;
  }

  /** Starts the app without waiting. */
  launch(home, { args = [], env } = {}) {
    return this.spawn(binary('waybill-desktop'), args, { env: { ...home.env, ...env } });
  }

  /** Starts the app on `home` under WebDriver, and returns its `Window`. Options: `args`, `env`. */
  openWindow(home, options) {
    return Window.open(this, home, options);
  }

  /** How many of the app's windows are on the display. */
  async windowCount() {
    const tree = await this.run('xwininfo', '-root', '-tree');
    return tree.split('\n').filter((line) => line.includes('"Waybill":')).length;
  }

  /** Waits for the app's window, and asks it to close as its title bar's button would. */
  async closeWindow() {
    this.windowManager ??= this.spawn('openbox', ['--sm-disable']);
    await until(() => this.run('wmctrl', '-F', '-c', 'Waybill').then(() => true), 'a window to close');
  }

  async startDisplay() {
    const server = this.spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1280x900x24', '-nolisten', 'tcp', '-noreset']);
    await until(() => server.stdout.endsWith('\n'), () => `Xvfb\n${server.stderr}`);
    this.display = server;
    this.env.DISPLAY = `:${server.stdout.trim()}`;
  }

  /** The bus knows no service folders, so it starts nothing by itself. */
  async startBus() {
    const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
    const listen = `<listen>${this.env.DBUS_SESSION_BUS_ADDRESS}</listen>`;
    const settings = `<busconfig><type>session</type>${listen}<policy context="default">${policy}</policy></busconfig>`;
    writeFileSync(this.path('bus.conf'), settings);
    const bus = this.spawn('dbus-daemon', ['--nofork', '--print-address', `--config-file=${this.path('bus.conf')}`]);
    await until(() => bus.stdout, () => `the session bus\n${bus.stderr}`);
    this.bus = bus;
  }

  async startTray() {
    return (this.tray = await Tray.start(this));
  }

  async startNotifications() {
    return (this.notifications = await Notifications.start(this));
  }

  async startKeyring() {
    this.keyring = this.spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], { input: 'test' });
    await this.untilOwned('org.freedesktop.secrets');
  }

  /** Starts a program in a process group of its own, so that `close` also ends what it starts. */
  spawn(program, args, { env, ...options } = {}) {
    const started = new Process(program, args, { ...options, detached: true, env: { ...process.env, ...this.env, ...env } });
    this.#processes.push(started);
    return started;
  }

  /** Runs a program to its successful end, and gives its output. */
  async run(program, ...args) {
    const { code, stdout, stderr } = await new Process(program, args, { env: { ...process.env, ...this.env } }).exited;
    assert.equal(code, 0, `${program} ${args.join(' ')}\n${stderr}`);
    return stdout;
  }

  call(name, path, method, ...args) {
    return this.run('gdbus', 'call', '--session', '--dest', name, '--object-path', path, '--method', method, ...args);
  }

  untilOwned(name) {
    return this.run('gdbus', 'wait', '--session', '--timeout', '60', name);
  }

  async close() {
    for (const started of this.#processes.splice(0).reverse().filter((each) => each.pid && each.running)) {
      // Xvfb removes its socket only when it is asked to stop.
      process.kill(-started.pid, started.child.spawnfile === 'Xvfb' ? 'SIGTERM' : 'SIGKILL');
      await started.exited;
    }
    await Promise.all(this.#homes.map((home) => home.close()));
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
