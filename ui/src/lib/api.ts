// All that the window asks of the app: the hub's requests, and a few things that only the desktop can do.

import { invoke } from '@tauri-apps/api/core';
import type * as T from '../generated/types';

interface Replies {
  status: T.Status;
  chart: T.ChartDay[];
  audit: T.Audit;
  items: T.ItemView[];
  jobs: T.JobView[];
  why: T.Why;
  turned_away: T.TurnedAway[];
  preview_rule: T.Preview[];
  removal_effect: T.RemovalEffect;
  retry: string[];
  test: T.Checked;
  sign_in: string;
  set_aside: string;
  configuration: T.Configuration;
  catalog: T.Catalog;
  allow: string[];
  edit: T.Configuration;
  save_rule: T.Configuration;
  rules: T.RuleSummary[];
  import: T.Imported;
  edit_file: string[];
  sender_flaws: string[];
  allowed_again: T.TurnedAway[];
  replay_dropped: string[];
  rename: T.Renamed;
  invalid_file: T.InvalidFile | null;
  revert_file: string | null;
}

type Reply<R extends T.Request> = R['type'] extends keyof Replies ? Replies[R['type']] : null;

export function ask<R extends T.Request>(request: R): Promise<Reply<R>> {
  return invoke('request', { request });
}

export type PathKind = 'file' | 'new_file' | 'folder';

/** How to run `waybill` on this app's home. */
export interface CommandLine {
  program: string;
  home: string | null;
}

export const desktop = {
  choosePath: (kind: PathKind, title: string) => invoke<string | null>('choose_path', { kind, title }),
  commandLine: () => invoke<CommandLine>('command_line'),
  openLink: (url: string) => invoke<null>('open_link', { url }),
  openConfig: () => invoke<null>('open_config'),
  openPermissions: () => invoke<null>('open_permissions'),
  autostart: () => invoke<boolean>('autostart'),
  setAutostart: (enabled: boolean) => invoke<null>('set_autostart', { enabled }),
  takeRoute: () => invoke<string | null>('take_route'),
  quit: () => invoke<null>('quit'),
};

/** An error that the window itself finds, in the shape of the hub's. */
export class Refusal extends Error implements T.RequestError {
  readonly remedy = null;

  constructor(
    readonly code: T.ErrorCode,
    message: string,
    readonly key: string | null = null,
  ) {
    super(message);
  }
}

/** Tauri rejects with a bare string when a command could not be reached at all. */
export function toError(thrown: unknown): T.RequestError {
  if (typeof thrown === 'object' && thrown !== null && 'code' in thrown && 'remedy' in thrown) {
    return thrown as T.RequestError;
  }
  return new Refusal('failed', thrown instanceof Error ? thrown.message : String(thrown));
}
