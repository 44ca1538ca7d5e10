<!-- Why an item has its state. -->
<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { sentence } from '../lib/format';
  import HubText from '../parts/HubText.svelte';
  import Prose from '../parts/Prose.svelte';

  let { item }: { item: ItemView } = $props();

  const text = $derived(sentence(item.detail ?? ''));
</script>

<!-- A rule's error quotes its template, in which a word such as `title` is the item's and no setting. -->
{#if item.state === 'held'}<Prose {text} />{:else}<HubText {text} about={{ kind: 'source', name: item.source }} />{/if}
