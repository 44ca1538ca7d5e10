import { createDesktop } from '../support/desktop.js';
import { log, outbox, until } from '../support/index.js';
import { report, sharedMemory, wakeUps } from './tools.js';

export async function tray() {
  const desktop = await createDesktop(null);
  const home = desktop.createHome(outbox() + log);
  const { pid } = await desktop.startApp(home);
  const measure = async (when) => {
    report(`tray app ${when}: idle wake-ups in 30 s`, await wakeUps(pid));
    report('  PSS', sharedMemory(pid), 'MiB');
  };
  await measure('before the window is opened');
  await desktop.tray.click(/Open Waybill/);
  await until(async () => (await desktop.windowCount()) === 1);
  await measure('with the window open');
  await desktop.closeWindow();
  await measure('after it is closed');
  await desktop.close();
}
