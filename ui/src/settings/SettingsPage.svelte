<!-- A page that edits the configuration, and so must say when the file cannot be edited. -->
<script lang="ts">
  import type { ComponentProps } from 'svelte';
  import { desktop } from '../lib/api';
  import { useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Page from '../parts/Page.svelte';

  let { children, ...page }: ComponentProps<typeof Page> = $props();

  const hub = useHub();
  const task = new Task();
</script>

<Page {...page}>
  {#if hub.configuration.error}
    <Callout tone="bad">
      <p><strong>The configuration file has a mistake.</strong> Nothing can be saved here until it is fixed.</p>
      <p class="mono">{hub.configuration.error}</p>
      <div><Button {task} run={desktop.openConfig}>Open the file</Button></div>
    </Callout>
    <Failure error={task.error} />
  {/if}
  {@render children()}
</Page>
