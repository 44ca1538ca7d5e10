<!-- Settings that a form shows and keeps, but cannot change. -->
<script lang="ts">
  import { desktop } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import type { Setting } from '../lib/words';
  import Button from './Button.svelte';
  import Failure from './Failure.svelte';

  let { settings }: { settings: Setting[] } = $props();

  const task = new Task();
</script>

{#if settings.length > 0}
  <section class="card padded tight" aria-label="Edited in the file">
    <div class="row">
      <div class="grow">
        <h3>Edited in the file</h3>
        <p class="soft small">Saving here keeps these as they are.</p>
      </div>
      <Button {task} run={desktop.openConfig}>Open the file</Button>
    </div>
    <Failure error={task.error} />
    <dl>
      {#each settings as { label, value } (label)}
        <dt>{label}</dt>
        <dd>{value}</dd>
      {/each}
    </dl>
  </section>
{/if}

<style>
  dd {
    white-space: pre-wrap;
  }
</style>
