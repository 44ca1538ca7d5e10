import { prose, type Schema } from '../form/schema';
import type { CatalogEntry, Configured } from '../generated/types';

/** What a type of source or destination calls itself. */
export function introduce(entries: CatalogEntry[], type: string): { title: string; description: string } {
  const schema = entries.find((entry) => entry.type === type)?.schema as Schema | undefined;
  return { title: schema?.title ?? type, description: prose(schema?.description) };
}

const WITHOUT_SENDERS = ['folder', 'schedule', 'webhook', 'page', 'json'];

/** Whether an allowlist means anything to this source. One that it has already must stay in reach. */
export const hasSenders = ({ type, settings }: Configured): boolean =>
  settings.allow !== undefined || !WITHOUT_SENDERS.includes(type);
