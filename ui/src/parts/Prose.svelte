<!-- A sentence from the hub, which puts commands and keys between backticks. -->
<script lang="ts">
  let { text }: { text: string | null } = $props();

  // Splitting on a group leaves the quoted parts at the odd positions.
  const parts = $derived(text?.split(/`([^`]+)`/) ?? []);
</script>

{#each parts as part, index (index)}{#if index % 2 === 1}<code>{part}</code>{:else}{part}{/if}{/each}

<style>
  /* A command moves to the next line whole, and breaks only if it is longer than a line. */
  code {
    display: inline-block;
  }
</style>
