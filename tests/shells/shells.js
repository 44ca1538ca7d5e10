// Real Wayland shells, each drawn in a window that fills a private desktop's X display.

import { chownSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { binary, root } from '../support/paths.js';
import { until } from '../support/wait.js';

const NOBODY = 65534;

/** The variables with which a program reaches the compositor, and cannot fall back to X11. */
const clientOf = (socket) => ({ WAYLAND_DISPLAY: socket, GDK_BACKEND: 'wayland', DISPLAY: undefined });

/** GNOME Shell with the AppIndicator extension, as Ubuntu ships it. */
export async function startGnome(_, desktop) {
  const env = {
    // The shell needs a system bus, and must not reach the real one.
    DBUS_SYSTEM_BUS_ADDRESS: desktop.env.DBUS_SESSION_BUS_ADDRESS,
    GSETTINGS_BACKEND: 'keyfile',
    MUTTER_DEBUG_DUMMY_MODE_SPECS: '1280x900',
    LIBGL_ALWAYS_SOFTWARE: '1',
    PATH: `${dirname(binary('waybill-desktop'))}:${process.env.PATH}`,
  };
  // As the .deb installs them, since GNOME treats the notifications of an app that it knows differently.
  const data = desktop.env.XDG_DATA_HOME;
  cpSync(join(root, 'packaging/waybill.desktop'), join(data, 'applications/waybill.desktop'));
  cpSync(join(root, 'icons/128x128.png'), join(data, 'icons/hicolor/128x128/apps/waybill.png'));
  mkdirSync(join(data, 'gnome-shell'));
  writeFileSync(join(data, 'gnome-shell/lock-warning-shown'), '');
  for (const setting of [
    ['org.gnome.shell', 'enabled-extensions', "['ubuntu-appindicators@ubuntu.com']"],
    ['org.gnome.shell', 'welcome-dialog-last-shown-version', '999'],
    ['org.gnome.shell.extensions.appindicator', 'icon-opacity', '255'],
    ['org.gnome.desktop.interface', 'enable-animations', 'false'],
    ['org.gnome.desktop.interface', 'color-scheme', 'prefer-dark'],
  ]) {
    await desktop.run('env', 'GSETTINGS_BACKEND=keyfile', 'gsettings', 'set', ...setting);
  }
  const compositor = desktop.spawn('gnome-shell', ['--nested', '--wayland', '--no-x11', '--wayland-display=gnome'], { env });
  const started = () => compositor.stderr.includes('GNOME Shell started');
  await until(started, () => `GNOME Shell\n${compositor.stderr}`, { timeout: 180_000 });
  const overview = ['org.freedesktop.DBus.Properties.Set', 'org.gnome.Shell', 'OverviewActive', '<false>'];
  await desktop.call('org.gnome.Shell', '/org/gnome/Shell', ...overview);
  // The shell's own warning about running as root stays until the pointer moves, and holds back other banners.
  await desktop.run('xdotool', ...'mousemove 600 600 sleep 0.5 mousemove 620 620'.split(' '));
  // In a real session the bus starts this, which passes notifications on to the shell.
  desktop.spawn('gjs', ['/usr/share/gnome-shell/org.gnome.Shell.Notifications'], { env });
  await desktop.untilOwned('org.freedesktop.Notifications');
  return { compositor, env: clientOf(desktop.path('run/gnome')) };
}

/** Sway with Waybar's tray and mako. */
export async function startSway(t, desktop) {
  const folder = mkdtempSync(join(tmpdir(), 'waybill-sway-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  // Sway refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  writeFileSync(join(folder, 'config'), 'xwayland disable\noutput * resolution 1280x900\n');
  const own = { HOME: folder, XDG_RUNTIME_DIR: folder, XDG_CACHE_HOME: folder, WLR_BACKENDS: 'x11', WLR_RENDERER: 'pixman' };
  const compositor = desktop.spawn('sway', ['--config', join(folder, 'config')], { ...user, env: own });
  const listening = () => readdirSync(folder).find((name) => /^wayland-\d+$/.test(name));
  const env = clientOf(join(folder, await until(listening, () => `Sway\n${compositor.stderr}`)));

  writeFileSync(desktop.path('waybar.json'), JSON.stringify({ height: 32, 'modules-right': ['tray'], tray: { 'icon-size': 22 } }));
  writeFileSync(desktop.path('waybar.css'), '#tray { padding: 0 12px; }');
  const bar = ['--config', desktop.path('waybar.json'), '--style', desktop.path('waybar.css')];
  desktop.spawn('waybar', bar, { env: { ...env, GTK_THEME: 'Adwaita:dark' } });
  // On the left, so that the menu does not cover it.
  desktop.spawn('mako', ['--anchor', 'top-left', '--width', '500', '--height', '300', '--font', 'DejaVu Sans 11'], { env });
  await desktop.untilOwned('org.freedesktop.Notifications');
  return { compositor, env };
}
