<!-- Chooses a provider whose settings are known. -->
<script lang="ts">
  import type { CatalogPreset } from '../generated/types';
  import Labelled from './Labelled.svelte';

  let { presets, preset = $bindable() }: { presets: CatalogPreset[]; preset: CatalogPreset | undefined } = $props();
</script>

{#if presets.length > 0}
  <Labelled label="Provider" help={preset?.help}>
    {#snippet children(ties)}
      <select {...ties} bind:value={() => preset?.name ?? '', (chosen) => (preset = presets.find(({ name }) => name === chosen))}>
        <option value="">Other</option>
        {#each presets as { name } (name)}<option>{name}</option>{/each}
      </select>
    {/snippet}
  </Labelled>
{/if}
