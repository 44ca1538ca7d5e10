<!-- What releases a job that is on hold. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import Ago from '../parts/Ago.svelte';

  let { job }: { job: JobView } = $props();
</script>

{#if job.hold === 'quiet'}
  <p class="soft">
    It goes when the quiet hours of {job.destination} end{#if job.next_attempt}, <Ago time={job.next_attempt} />{/if}.
  </p>
{:else if job.hold}
  <p class="soft">
    {job.hold === 'limit' ? `Its ${job.agent ? 'agent' : 'rule'} went over its limit. To release it` : 'To send it'}, run
    <code>waybill approve {job.digest ?? job.id}</code>
  </p>
{/if}

<style>
  /* One click selects the whole command. */
  code {
    display: inline-block;
    color: var(--text);
    -webkit-user-select: all;
    user-select: all;
  }
</style>
