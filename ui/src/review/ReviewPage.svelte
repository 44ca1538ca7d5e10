<script lang="ts">
  import type { ItemState, JobState, Problem } from '../generated/types';
  import { ask } from '../lib/api';
  import { useHub } from '../lib/hub';
  import { Live } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Empty from '../parts/Empty.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Page from '../parts/Page.svelte';
  import { repairOf } from '../repair/repairs';
  import ProblemCard from '../status/ProblemCard.svelte';
  import { APPROVE, ARRIVED, DISMISS, RELEASE, RESEND, RETRY } from './decisions';
  import ItemReview from './ItemReview.svelte';
  import JobList from './JobList.svelte';
  import LastDecision from './LastDecision.svelte';

  const DEAD: JobState[] = ['refused', 'retrying'];
  const HOLDS = [
    { hold: 'approval', title: 'Waiting for your approval', all: [APPROVE, DISMISS] },
    { hold: 'limit', title: 'Held by a limit', all: [RELEASE, DISMISS] },
  ] as const;
  const ITEMS: { state: ItemState; title: string; lead?: string }[] = [
    { state: 'held', title: 'Items that a rule failed on' },
    { state: 'dropped', title: 'Items that did not get through' },
    {
      state: 'unaccounted',
      title: 'Items that may have been delivered',
      lead: 'The record of their messages is lost. Look whether they arrived, since a replay would send them again.',
    },
    { state: 'baseline', title: 'Items that may be old' },
  ];

  const hub = useHub();
  const anyJob = async (states: JobState[]) => (await ask({ type: 'jobs', query: { states, limit: 1 } })).length > 0;
  const present = new Live(['jobs'], async () => ({ dead: await anyJob(DEAD), doubts: await anyJob(['in_doubt']) }));

  const repairs = $derived(hub.status.problems.map(repairOf));
  const holds = $derived(HOLDS.filter(({ hold }) => repairs.some((each) => each.type === 'held' && each.hold === hold)));
  const items = $derived(ITEMS.filter(({ state }) => repairs.some((each) => each.type === 'items' && each.state === state)));

  /** A problem that a list spells out is not shown twice, unless it has more to offer than the list. */
  function isSpelledOut(problem: Problem): boolean {
    const { type } = repairOf(problem);
    if (type === 'items') return !/^review:(rule|not_allowed):/.test(problem.id);
    return type === 'held' || (type === 'doubts' && present.value?.doubts === true);
  }
  const problems = $derived(hub.status.problems.filter((each) => each.needs_human && !isSpelledOut(each)));
</script>

<Page title="Needs you">
  {#each holds as { hold, title, all } (hold)}
    <section class="tight">
      <h2>{title}</h2>
      <JobList query={{ states: ['on_hold'], hold }} all={[...all]} />
    </section>
  {/each}
  {#if problems.length > 0}
    <section class="tight" aria-label="Problems">
      {#each problems as problem (problem.id)}
        <ProblemCard {problem} brief={present.value?.dead && problem.action?.type === 'retry'} />
      {/each}
    </section>
  {/if}
  <Loaded live={present}>
    {#snippet children({ dead, doubts })}
      {#if dead}
        <section class="tight">
          <h2>Not sent</h2>
          <JobList query={{ states: DEAD }} all={[RETRY, DISMISS]} />
        </section>
      {/if}
      {#if doubts}
        <section class="tight">
          <h2>May have arrived</h2>
          <JobList query={{ states: ['in_doubt'] }} all={[RESEND, ARRIVED, DISMISS]} />
        </section>
      {/if}
      {#if !dead && !doubts && holds.length + items.length + problems.length === 0}
        <Empty icon="good" title="Nothing needs you">
          Dropped items, and messages that were refused, may have arrived or need approval, wait here until you decide.
          Everything else is in the
          <button class="link" onclick={() => nav.go('history')}>history</button>.
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
  {#each items as { state, title, lead } (state)}
    <section class="tight">
      <h2>{title}</h2>
      {#if lead}<p>{lead}</p>{/if}
      <ItemReview query={{ state, needs_review: true }} />
    </section>
  {/each}
  <LastDecision />
</Page>
