<!-- A list that limits something. No list allows all and an empty one allows none, so a blank box cannot say which. -->
<script lang="ts">
  import Labelled from './Labelled.svelte';
  import ListInput from './ListInput.svelte';

  let { label, error, value = $bindable() }: { label: string; error?: string; value: unknown } = $props();

  const isLimited = $derived(value !== undefined);
</script>

<div class="tight">
  <Labelled {label}>
    {#snippet children(ties)}
      <select {...ties} bind:value={() => isLimited, (limited) => (value = limited ? [] : undefined)}>
        <option value={false}>All</option>
        <option value={true}>Only some, or none</option>
      </select>
    {/snippet}
  </Labelled>
  {#if isLimited}
    <Labelled label="Only these" help="One per line. While this is empty, none is allowed." optional {error}>
      {#snippet children(ties)}
        <ListInput {label} {ties} placeholder="None" isProgram={false} bind:value={() => value, (list) => (value = list ?? [])} />
      {/snippet}
    </Labelled>
  {/if}
</div>
