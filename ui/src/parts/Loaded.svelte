<!-- The loading and error states around live data. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import type { Live } from '../lib/live.svelte';
  import Failure from './Failure.svelte';

  let { live, children }: { live: Live<T>; children: Snippet<[T]> } = $props();
</script>

{#if live.error}
  <Failure error={live.error}><button type="button" class="button" onclick={live.reload}>Try again</button></Failure>
{:else if live.value === undefined}
  <p class="soft padded" role="status">Loading…</p>
{:else}
  {@render children(live.value)}
{/if}

<style>
  /* Most answers come at once, and a flash of this would only be noise. */
  p {
    text-align: center;
    animation: appear 0.4s step-end;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }
</style>
