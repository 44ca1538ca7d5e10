// Where the person is: one page, with any number of sheets over it.

import type { ComponentKind, Problem } from '../generated/types';

export type Page =
  'welcome' | 'status' | 'review' | 'history' | 'sources' | 'destinations' | 'rules' | 'allowlists' | 'general';

export type Sheet =
  | { type: 'repair'; problem: Problem }
  | { type: 'item'; id: string }
  | { type: 'component'; kind: ComponentKind; name?: string; onadded?: (name: string) => void }
  | { type: 'rule'; name?: string; from?: string[] }
  | { type: 'quit' };

class Navigation {
  page = $state<Page>('status');
  sheets = $state.raw<Sheet[]>([]);
  /** The result of the last action, shown for a moment and read out. */
  remark = $state('');
  #timer?: number;

  go(page: Page): void {
    this.page = page;
    this.sheets = [];
  }

  open(sheet: Sheet): void {
    this.sheets = [...this.sheets, sheet];
  }

  close(): void {
    this.sheets = this.sheets.slice(0, -1);
  }

  say(remark: string): void {
    this.remark = remark;
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => (this.remark = ''), 4000);
  }
}

export const nav = new Navigation();
