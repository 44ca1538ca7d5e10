<!-- A line of steps, each a `Step`. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  let { children }: { children: Snippet } = $props();
</script>

<ol>{@render children()}</ol>

<style>
  ol {
    counter-reset: step;
  }
</style>
