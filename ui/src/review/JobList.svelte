<!-- Jobs that wait for a person. The oldest come first, so that a new one never slides under the pointer. -->
<script lang="ts">
  import type { JobQuery, JobView } from '../generated/types';
  import { ask } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { jobBadge, jobOrigin, jobTarget, jobTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import Button from '../parts/Button.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import { decideJobs } from './decided.svelte';
  import { APPROVE, decisionsFor, destinationOf, type Decision } from './decisions';
  import HeldMessage from './HeldMessage.svelte';
  import JobActions from './JobActions.svelte';
  import Paged from './Paged.svelte';

  /** `all` has the decisions that are offered for the whole list. */
  let { query, all: offered }: { query: JobQuery; all: Decision[] } = $props();

  const task = new Task();
  let asking = $state.raw<{ decision: Decision; jobs: JobView[] }>();

  const load = (limit?: number) => ask({ type: 'jobs', query: { ...query, oldest_first: true, limit } });

  async function confirm(decision: Decision, shown: JobView[]) {
    // No text is approved unseen.
    const jobs = decision === APPROVE ? shown : await load();
    asking = { decision, jobs: jobs.filter((job) => decisionsFor(job).includes(decision)) };
  }
</script>

<Failure error={task.error} />
<Paged topics={['jobs']} {load}>
  {#snippet all(shown)}
    {#each offered as decision (decision.all)}
      <Button {task} run={() => confirm(decision, shown)}>{decision.all}…</Button>
    {/each}
  {/snippet}
  {#snippet row(job)}
    {const isHeld = $derived(job.hold === 'approval' || job.hold === 'limit')}
    <div class="row">
      <div class="grow">
        <button class="opens clip" onclick={() => nav.open({ type: 'item', id: job.id })}>
          <strong>{isHeld ? jobTarget(job) : jobTitle(job)}</strong>
        </button>
        <p class="soft small">
          {isHeld ? jobOrigin(job) : jobTarget(job)} · <Ago time={job.created} />
          {#if job.next_attempt && !job.hold}· next try <Ago time={job.next_attempt} />{/if}
        </p>
      </div>
      <Badge {...jobBadge(job)} />
    </div>
    {#if isHeld}
      <HeldMessage {job} />
    {:else if job.cause}
      {const about = $derived(destinationOf(job))}
      <p><HubText text={sentence(job.cause)} {about} /> <span class="soft"><HubText text={job.remedy} {about} /></span></p>
      {#if job.detail}<p class="quote mono">{job.detail}</p>{/if}
    {/if}
    <JobActions {job} />
  {/snippet}
</Paged>

{#if asking}
  {const { decision, jobs } = $derived(asking)}
  <Confirm
    title="{decision.all}: {count(jobs.length, 'message')}?"
    verb={decision.all}
    run={() => decideJobs(decision, jobs)}
    onclose={() => (asking = undefined)}
  >
    <p>{decision.effect}</p>
  </Confirm>
{/if}
