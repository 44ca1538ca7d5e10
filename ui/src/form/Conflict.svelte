<!-- The error of a save, with the two ways out when the file was changed by hand meanwhile. -->
<script lang="ts">
  import type { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { task, reload, overwrite }: { task: Task; reload: () => void; overwrite: () => Promise<void> } = $props();
</script>

{#if task.error?.code === 'conflict'}
  <Failure error={task.error}>
    <Button {task} run={async () => reload()}>Load the file’s version</Button>
    <Button class="danger" {task} run={overwrite}>Replace it with mine</Button>
  </Failure>
{:else}
  <Failure error={task.error} />
{/if}
