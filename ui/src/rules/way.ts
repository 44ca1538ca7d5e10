// A rule as the parts that an item passes, each with its recent counts.

import type { Configured, JobRole, JobState, JobView, Preview, RuleDefinition } from '../generated/types';
import { count, number } from '../lib/format';
import { JOB_STATES } from '../lib/words';
import { describe } from './conditions';
import { hasBranches } from './form';
import { describeFrom } from './summary';
import { isTaken } from './verdicts';

export interface Part {
  /** The key of the field that sets it. */
  key: string;
  heading: string;
  /** Empty while nothing is chosen. */
  text: string;
  counts: string;
}

export interface Way {
  trunk: Part[];
  /** One for each branch. A rule without branches has one, which has no condition. */
  ends: { condition?: Part; destinations: Part[] }[];
}

export interface Recent {
  /** What the rule as it is being edited makes of recent items. */
  previews?: Preview[];
  /** The saved rule's last jobs. */
  jobs: JobView[];
}

function states(jobs: JobView[]): string {
  const each = (Object.keys(JOB_STATES) as JobState[]).map((state) => {
    const found = jobs.filter((job) => job.state === state).length;
    return found > 0 && `${number(found)} ${JOB_STATES[state].label.toLowerCase()}`;
  });
  return each.filter(Boolean).join(', ');
}

/** `saved` tells which branch made which job, so that counts follow a branch that is moved. */
export function wayOf(rule: RuleDefinition, saved: RuleDefinition | undefined, sources: Configured[], { previews, jobs }: Recent): Way {
  const sentTo = (name: string, role: JobRole, among = jobs) =>
    states(among.filter((job) => job.destination === name && job.role === role));
  const destinations = (key: string, to: string[], among: JobView[]): Part[] =>
    (to.length > 0 ? to : ['']).map((text) => ({ key, heading: 'To', text, counts: sentTo(text, 'message', among) }));
  const ofPreviews = (words: (all: Preview[]) => string) => (previews ? words(previews) : '');
  const gathered = jobs.filter((job) => job.role === 'digest_entry' && !job.digest && !job.finished).length;

  const trunk: Part[] = [
    { key: 'from', heading: 'From', text: describeFrom(rule.from, sources), counts: ofPreviews((all) => count(all.length, 'recent item')) },
    {
      key: 'when',
      heading: 'When',
      text: describe(rule.when ?? '') || 'every item',
      counts: ofPreviews((all) => `${number(all.filter(isTaken).length)} would match`),
    },
    ...(rule.digest ? [{ key: 'digest', heading: 'Digest', text: describeDigest(rule.digest), counts: `${number(gathered)} gathered` }] : []),
    ...rule.via.map((text) => ({ key: 'via', heading: 'Step', text, counts: sentTo(text, 'step').replace('delivered', 'answered') })),
  ];
  if (!hasBranches(rule)) return { trunk, ends: [{ destinations: destinations('to', rule.to, jobs) }] };

  const ends = rule.then.map(({ when, to }, index) => {
    const savedAs = 1 + (saved?.then.findIndex((branch) => (branch.when ?? '') === (when ?? '')) ?? -1);
    const own = jobs.filter((job) => job.branch === savedAs);
    const taken = new Set(own.filter((job) => job.role === 'message').map((job) => job.item)).size;
    const text = describe(when ?? '') || (index === rule.then.length - 1 ? 'all the rest' : '');
    const condition = { key: `then.${index}.when`, heading: `Branch ${index + 1}`, text, counts: taken > 0 ? `taken ${count(taken, 'time')}` : '' };
    return { condition, destinations: destinations(`then.${index}.to`, to, own) };
  });
  return { trunk, ends };
}

/** The time of a schedule that runs once a day, as `08:00`. */
export function dailyTime(cron: string): string | undefined {
  const [, minute, hour] = /^(\d\d?) (\d\d?) \* \* \*$/.exec(cron.trim()) ?? [];
  return minute && hour && `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
}

const describeDigest = (cron: string): string => (dailyTime(cron) ? `daily at ${dailyTime(cron)}` : cron);
