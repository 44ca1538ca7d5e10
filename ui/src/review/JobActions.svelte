<!-- What a person can do with a job that failed, is on hold or was dismissed. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import { ask } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { job }: { job: JobView } = $props();
  const task = new Task();
  const doubt = $derived(job.state === 'in_doubt');
  const hasFailed = $derived(doubt || job.state === 'refused' || job.state === 'retrying');
  const canRetry = $derived(hasFailed || job.state === 'dismissed');
  const canDismiss = $derived(hasFailed || job.state === 'on_hold');
</script>

{#if canRetry || canDismiss}
  <div class="row">
    {#if canRetry}
      <Button {task} run={() => ask({ type: 'retry', target: { type: 'jobs', ids: [job.id] } })}>
        {doubt ? 'Resend' : 'Retry'}
      </Button>
    {/if}
    {#if doubt}<Button {task} run={() => ask({ type: 'arrived', job: job.id })}>It arrived</Button>{/if}
    {#if canDismiss}
      <Button class={{ quiet: canRetry }} {task} run={() => ask({ type: 'dismiss', ids: [job.id] })}>Dismiss</Button>
    {/if}
  </div>
  <Failure error={task.error} />
{/if}
