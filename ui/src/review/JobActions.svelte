<!-- What a person can do with a dead letter. Other jobs need nothing. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import { ask } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { job }: { job: JobView } = $props();
  const task = new Task();
  const doubt = $derived(job.state === 'in_doubt');
</script>

{#if doubt || job.state === 'refused' || job.state === 'retrying'}
  <div class="row">
    <Button {task} run={() => ask({ type: 'retry', target: { type: 'jobs', ids: [job.id] } })}>
      {doubt ? 'Resend' : 'Retry'}
    </Button>
    {#if doubt}<Button {task} run={() => ask({ type: 'arrived', job: job.id })}>It arrived</Button>{/if}
    <Button class="quiet" {task} run={() => ask({ type: 'dismiss', ids: [job.id] })}>Dismiss</Button>
  </div>
  <Failure error={task.error} />
{/if}
