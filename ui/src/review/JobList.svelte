<!-- Jobs that wait for a person, newest first. -->
<script lang="ts">
  import type { JobState } from '../generated/types';
  import { ask } from '../lib/api';
  import { sentence } from '../lib/format';
  import { nav } from '../lib/nav.svelte';
  import { jobBadge, jobOrigin, jobTarget, jobTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import Message from '../parts/Message.svelte';
  import Prose from '../parts/Prose.svelte';
  import HoldNote from './HoldNote.svelte';
  import JobActions from './JobActions.svelte';
  import Paged from './Paged.svelte';

  let { destination, rule, states }: { destination?: string; rule?: string; states: JobState[] } = $props();
</script>

<Paged topics={['jobs']} load={(limit) => ask({ type: 'jobs', query: { destination, rule, states, limit } })}>
  {#snippet row(job)}
    <div class="row">
      <div class="grow">
        <button class="opens clip" onclick={() => nav.open({ type: 'item', id: job.id })}>
          <strong>{job.hold ? jobTarget(job) : jobTitle(job)}</strong>
        </button>
        <p class="soft small">
          {job.hold ? jobOrigin(job) : jobTarget(job)} · <Ago time={job.created} />
          {#if job.next_attempt && !job.hold}· next try <Ago time={job.next_attempt} />{/if}
        </p>
      </div>
      <Badge {...jobBadge(job)} />
    </div>
    {#if job.hold}
      <!-- The command that approves a message stands beside all of it, and not just its first line. -->
      <Message recipient={job.recipient} title={job.title} parts={[job.text ?? '']} html={job.html} files={job.files} />
      <HoldNote {job} />
    {:else}
      <p>{job.cause && sentence(job.cause)} <span class="soft"><Prose text={job.remedy} /></span></p>
      {#if job.detail}<p class="quote mono">{job.detail}</p>{/if}
    {/if}
    <JobActions {job} />
  {/snippet}
</Paged>
