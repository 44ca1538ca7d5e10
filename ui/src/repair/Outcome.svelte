<!-- Follows what a problem was about, and says how things stand once it has left the status. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { SvelteSet } from 'svelte/reactivity';
  import type { Problem } from '../generated/types';
  import { ask } from '../lib/api';
  import { useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import { endingOf, isAbout, jobScope, UNDELIVERED } from './ending';
  import { componentOf, repairOf } from './repairs';

  let { problem, isListed }: { problem: Problem; isListed: boolean } = $props();

  const hub = useHub();
  const task = new Task();
  const repair = untrack(() => repairOf(problem));
  const isOfStore = untrack(() => problem.id.startsWith('store:'));
  const earlier = hub.status.problems.map(({ id }) => id);
  const followed = new SvelteSet<string>();

  const jobs = new Live(['jobs'], async () => {
    const scope = jobScope(repair);
    const all = scope ? await ask({ type: 'jobs', query: { ...scope, states: UNDELIVERED } }) : [];
    if (isListed) for (const job of all) if (isAbout(repair, job)) followed.add(job.id);
    return all.filter(({ id }) => followed.has(id));
  });
  // A store that works again may have lost something, which only an audit shows.
  const unaccounted = new Live([], async () => {
    if (!isOfStore) return 0;
    return isListed ? null : ((await ask({ type: 'audit' })).unaccounted ?? 0);
  });

  const ending = $derived(
    !isListed && jobs.value && typeof unaccounted.value === 'number'
      ? endingOf({ problem, earlier, status: hub.status, jobs: jobs.value, unaccounted: unaccounted.value })
      : undefined,
  );

  function goOn(next: Problem) {
    nav.close();
    nav.open({ type: 'repair', problem: next });
  }
</script>

<Failure error={task.error ?? (isListed ? undefined : (jobs.error ?? unaccounted.error))} />
{#if ending}
  <Callout tone={({ next: 'warn', waiting: 'wait', over: 'good' } as const)[ending.type]}>
    <div class="row">
      <p class="grow"><HubText text={ending.text} about={componentOf(problem)} /></p>
      {#if ending.type === 'next'}
        <button class="button primary" onclick={() => goOn(ending.problem)}>Continue…</button>
      {:else if ending.type === 'over'}
        <button class="button" onclick={() => nav.close()}>Done</button>
      {:else if hub.status.paused}
        <Button {task} run={() => ask({ type: 'set_paused', paused: false })}>Resume</Button>
      {/if}
    </div>
  </Callout>
{/if}
