import { prose, type Schema } from '../form/schema';
import type { CatalogEntry } from '../generated/types';

/** What a type of source or destination calls itself. */
export function introduce(entries: CatalogEntry[], type: string): { title: string; description: string } {
  const schema = entries.find((entry) => entry.type === type)?.schema as Schema | undefined;
  return { title: schema?.title ?? type, description: prose(schema?.description) };
}
