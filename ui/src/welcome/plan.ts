// The first automation: a feed, a notification, and the rule between them.

import type { Configuration, Edit } from '../generated/types';
import { Refusal } from '../lib/api';
import { freeName } from '../lib/format';

export interface FirstAutomation {
  source: string;
  draft: { type: 'feed'; settings: { url: string } };
  edits: Edit[];
}

export function planFirstAutomation(address: string, { sources, destinations, rules }: Configuration): FirstAutomation {
  const url = address.includes('://') ? address.trim() : `https://${address.trim()}`;
  let host: string;
  try {
    host = new URL(url).hostname.replace(/^www\./, '');
  } catch {
    throw new Refusal('invalid', 'Enter an address such as example.org/feed.xml');
  }

  const taken = [...sources, ...destinations].map(({ name }) => name);
  const source = freeName(/[a-z]/.test(host) ? host.replace(/[^a-z0-9]+/g, '-') : 'feed', taken);
  const draft = { type: 'feed', settings: { url } } as const;
  const edits: Edit[] = [{ type: 'set_component', component: { kind: 'source', name: source }, draft }];

  const existing = destinations.find(({ type, settings }) => type === 'notify' && settings.enabled !== false);
  const to = existing?.name ?? freeName('desktop', [...taken, source]);
  if (!existing) {
    edits.push({
      type: 'set_component',
      component: { kind: 'destination', name: to },
      draft: { type: 'notify', settings: {} },
    });
  }

  const name = freeName(
    `New on ${host}`,
    rules.map((rule) => rule.name),
  );
  edits.push({ type: 'set_rule', replaces: null, rule: { name, from: [source], to: [to] } });
  return { source, draft, edits };
}
