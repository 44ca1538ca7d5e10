<!-- A page that edits the configuration, and so must say when the file cannot be edited. -->
<script lang="ts">
  import type { ComponentProps } from 'svelte';
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Callout from '../parts/Callout.svelte';
  import Page from '../parts/Page.svelte';
  import { repairOf } from '../repair/repairs';

  let { children, ...page }: ComponentProps<typeof Page> = $props();

  const hub = useHub();
  const problem = $derived(hub.status.problems.find((each) => repairOf(each).type === 'invalid_file'));
</script>

<Page {...page}>
  {#if hub.configuration.error}
    <Callout tone="bad">
      <p><strong>The configuration file has a mistake.</strong> Nothing can be saved here until it is fixed.</p>
      <p class="mono">{hub.configuration.error}</p>
      {#if problem}<div><button class="button" onclick={() => nav.open({ type: 'repair', problem })}>Fix…</button></div>{/if}
    </Callout>
  {/if}
  {@render children()}
</Page>
