<!-- Chooses which of a destination's stuck messages go again, and follows them until they are delivered. -->
<script lang="ts">
  import { SvelteSet } from 'svelte/reactivity';
  import type { JobView } from '../generated/types';
  import { ask } from '../lib/api';
  import { now } from '../lib/clock';
  import { count, DAY, number, sentence } from '../lib/format';
  import { Live, Task } from '../lib/live.svelte';
  import { HOLDS, jobTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Step from '../parts/Step.svelte';
  import { decided } from '../review/decided.svelte';
  import { destinationOf } from '../review/decisions';
  import { statesOf, UNDELIVERED } from './ending';

  interface Props {
    destination: string;
    /** The problem asks for a retry, which also ends a wait, or gives the go-ahead after a restore. */
    isAsked: boolean;
  }

  let { destination, isAsked }: Props = $props();

  const SHOWN = 200;

  const task = new Task();
  const leftOut = new SvelteSet<string>();
  let retried = $state.raw<string[]>([]);

  // The reply is tied to the retry that it followed, so that an older one is not taken for a new refusal.
  const undelivered = new Live(['jobs'], async () => {
    const ids = retried;
    const jobs = await ask({ type: 'jobs', query: { destination, states: UNDELIVERED } });
    return { sent: ids.length, ids: new Set(ids), jobs: jobs.reverse() };
  });
  const {
    sent = 0,
    ids,
    jobs = [],
  } = $derived<Partial<NonNullable<typeof undelivered.value>>>(undelivered.value ?? {});

  const isDead = (job: JobView) => job.state === 'refused' || job.state === 'retrying';
  const isQueued = (job: JobView) => job.state === 'sending' || (job.state === 'waiting' && !job.next_attempt);
  const halted = $derived(jobs.some((job) => job.state === 'retrying') || (isAsked && !jobs.some((job) => job.state === 'refused' && job.scope === 'message')));
  const stuck = $derived(jobs.filter((job) => isDead(job) || job.state === 'blocked' || (halted && isQueued(job))));
  const kept = $derived(stuck.filter((job) => !leftOut.has(job.id)));
  const old = $derived(kept.filter((job) => now() - Date.parse(job.created) > DAY));
  const left = $derived(jobs.filter((job) => ids?.has(job.id)));
  const holds = $derived(
    Object.entries(HOLDS)
      .map(([hold, { label }]) => ({ label, held: jobs.filter((job) => job.hold === hold).length }))
      .filter(({ held }) => held > 0),
  );
  const setback = $derived(left.find((job) => isDead(job) || job.state === 'in_doubt'));

  async function retry() {
    const going = kept.map((job) => job.id);
    const staying = stuck.filter((job) => leftOut.has(job.id)).map((job) => job.id);
    if (staying.length > 0) await ask({ type: 'dismiss', ids: staying });
    if (staying.length > 0) decided.report(`Dismissed ${count(staying.length, 'message')}.`, staying);
    if (going.length > 0 || isAsked) await ask({ type: 'retry', target: { type: 'destination', name: destination } });
    retried = going;
  }
</script>

<Step title="Send what waited" tone={sent > 0 && left.length === 0 ? 'good' : undefined}>
  <Loaded live={undelivered}>
    {#if sent > 0}
      <progress max={sent} value={sent - left.length} aria-label="Messages delivered"></progress>
      <p role="status">
        {number(sent - left.length)} of {count(sent, 'message')} delivered.
        {#if left.length > 0}The rest: {statesOf(left)}.{/if}
      </p>
      {#if setback}
        <Callout tone="warn">
          <p><HubText text="{sentence(setback.error ?? 'Not sent')} {setback.remedy ?? ''}" about={destinationOf(setback)} /></p>
        </Callout>
      {/if}
    {:else if stuck.length === 0}
      <p class="soft">No message is waiting for a retry.</p>
      {#if isAsked}<div><Button class="primary" {task} run={retry}>Let new messages go</Button></div>{/if}
    {/if}
    {#each holds as { label, held } (label)}
      <p class="soft">{label}: {count(held, 'message')}, which a retry does not release.</p>
    {/each}

    {#if stuck.length > 0}
      <ul class="card" aria-label="Messages to retry, oldest first">
        {#each stuck.slice(0, SHOWN) as job (job.id)}
          <li>
            <label class="row">
              <input
                type="checkbox"
                checked={!leftOut.has(job.id)}
                onchange={() => leftOut.delete(job.id) || leftOut.add(job.id)}
              />
              <span class="grow clip">{jobTitle(job)}</span>
              <span class="soft small"><Ago time={job.created} /></span>
            </label>
          </li>
        {/each}
        {#if stuck.length > SHOWN}<li class="soft">and {number(stuck.length - SHOWN)} newer</li>{/if}
      </ul>
      <div class="row wrap go">
        <Button class="primary" {task} run={retry}>
          {kept.length > 0 ? `Retry ${count(kept.length, 'message')}` : `Dismiss ${count(stuck.length, 'message')}`}
        </Button>
        {#if old.length > 0}
          <button class="button quiet" onclick={() => old.forEach((job) => leftOut.add(job.id))}>
            Leave out {number(old.length)} older than a day
          </button>
        {/if}
        {#if kept.length < stuck.length}
          <span class="soft small">
            {number(stuck.length - kept.length)} left out will be dismissed, and stay in the history.
          </span>
        {/if}
      </div>
    {/if}
  </Loaded>
  <Failure error={task.error} />
</Step>

<style>
  ul {
    max-height: 152px;
    padding: 4px 0;
    overflow-y: auto;
  }
  li {
    padding: 3px 12px;
  }
  .go { margin-top: 4px; }
</style>
