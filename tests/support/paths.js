import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The repository's root. */
export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Where `make test` installs the test servers. */
export const tools = process.env.WAYBILL_TEST_TOOLS ?? join(homedir(), '.cache', 'waybill-test');

/** Public sample files, which may be absent. */
export const corpus = process.env.WAYBILL_CORPUS ?? resolve(root, '..', 'shared', 'corpus');

/** The path of a program that is already built. Tests never build. */
export function binary(name = 'waybill') {
  const target = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');
  const path = resolve(process.env.WAYBILL_BIN_DIR ?? join(target, 'debug'), process.platform === 'win32' ? `${name}.exe` : name);
  if (!existsSync(path)) throw new Error(`${path} is missing: run \`make build\` first`);
  return path;
}
