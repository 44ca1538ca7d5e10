<!-- Why a job is on hold. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import Ago from '../parts/Ago.svelte';

  let { job }: { job: JobView } = $props();
</script>

{#if job.hold === 'quiet'}
  <p class="soft">
    It goes when the quiet hours of {job.destination} end{#if job.next_attempt}, <Ago time={job.next_attempt} />{/if}.
  </p>
{:else if job.hold === 'limit'}
  <p class="soft">Its {job.agent ? 'agent' : 'rule'} went over its limit.</p>
{/if}
