<script lang="ts">
  import type { Checked } from '../generated/types';
  import Callout from '../parts/Callout.svelte';

  let { checked }: { checked: Checked | undefined } = $props();
</script>

{#if checked}
  <Callout tone="good">
    <p><strong>The check passed.</strong> {checked.proves} <span class="soft">{checked.does_not_prove}</span></p>
  </Callout>
{/if}
