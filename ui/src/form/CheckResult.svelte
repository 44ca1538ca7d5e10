<script lang="ts">
  import type { Checked } from '../generated/types';
  import Callout from '../parts/Callout.svelte';
  import HubText from '../parts/HubText.svelte';

  let { checked }: { checked: Checked | undefined } = $props();
</script>

{#if checked}
  <Callout tone="good">
    <p><strong>The check passed.</strong> <HubText text={checked.proves} /></p>
    {#if checked.does_not_prove}<p><strong>Not checked:</strong> <HubText text={checked.does_not_prove} /></p>{/if}
  </Callout>
{/if}
