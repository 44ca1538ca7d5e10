<script lang="ts">
  import type { JobState } from '../generated/types';
  import { ask } from '../lib/api';
  import { useHub } from '../lib/hub';
  import { Live } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Empty from '../parts/Empty.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Page from '../parts/Page.svelte';
  import ProblemCard from '../status/ProblemCard.svelte';
  import DroppedItems from './DroppedItems.svelte';
  import JobList from './JobList.svelte';

  const DEAD: JobState[] = ['refused', 'retrying'];

  const hub = useHub();
  const anyJob = async (states: JobState[]) => (await ask({ type: 'jobs', query: { states, limit: 1 } })).length > 0;
  const present = new Live(['items', 'jobs'], async () => ({
    dead: await anyJob(DEAD),
    doubts: await anyJob(['in_doubt']),
    items: (await ask({ type: 'items', query: { needs_review: true, limit: 1 } })).length > 0,
  }));

  // A problem that the lists below spell out is not shown twice.
  const problems = $derived(
    hub.status.problems.filter(({ needs_human, action }) => {
      const { doubts, items } = present.value ?? {};
      return (
        needs_human && !(doubts && action?.type === 'review_doubts') && !(items && action?.type === 'review_items')
      );
    }),
  );
</script>

<Page title="Needs you">
  {#if problems.length > 0}
    <section class="tight" aria-label="Problems">
      {#each problems as problem (problem.id)}<ProblemCard {problem} brief={present.value?.dead && problem.action?.type === 'retry'} />{/each}
    </section>
  {/if}
  <Loaded live={present}>
    {#snippet children({ dead, doubts, items })}
      {#if dead}
        <section class="tight">
          <h2>Not sent</h2>
          <JobList states={DEAD} />
        </section>
      {/if}
      {#if doubts}
        <section class="tight">
          <h2>May have arrived</h2>
          <JobList states={['in_doubt']} />
        </section>
      {/if}
      {#if items}
        <section class="tight">
          <h2>Items that did not get through</h2>
          <DroppedItems />
        </section>
      {/if}
      {#if !dead && !doubts && !items && problems.length === 0}
        <Empty icon="good" title="Nothing needs you">
          Refused messages, doubts, dropped items and messages to approve wait here until you decide.
          Everything else is in the
          <button class="link" onclick={() => nav.go('history')}>history</button>.
        </Empty>
      {/if}
    {/snippet}
  </Loaded>
</Page>
