<script lang="ts">
  import type { JobState } from '../generated/types';
  import { ask } from '../lib/api';
  import { sentence } from '../lib/format';
  import { nav } from '../lib/nav.svelte';
  import { JOB_STATES, jobTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import JobActions from './JobActions.svelte';
  import Paged from './Paged.svelte';

  let { destination, states }: { destination?: string; states: JobState[] } = $props();
</script>

<Paged load={(limit) => ask({ type: 'jobs', query: { destination, states, limit } })}>
  {#snippet row(job)}
    <div class="row">
      <div class="grow">
        <button class="opens clip" onclick={() => nav.open({ type: 'waybill', id: job.id })}>
          <strong>{jobTitle(job)}</strong>
        </button>
        <p class="soft small">
          To {job.destination} · <Ago time={job.created} />
          {#if job.next_attempt}· next try <Ago time={job.next_attempt} />{/if}
        </p>
      </div>
      <Badge {...JOB_STATES[job.state]} />
    </div>
    <p>{job.cause && sentence(job.cause)} <span class="soft">{job.remedy}</span></p>
    {#if job.detail}<p class="quote mono">{job.detail}</p>{/if}
    <JobActions {job} />
  {/snippet}
</Paged>
