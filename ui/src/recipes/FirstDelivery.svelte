<!-- A first sync fires nothing, so the newest item is offered as proof that the recipe works. -->
<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { ask } from '../lib/api';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { itemBadge, itemTitle } from '../lib/words';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { source }: { source: string } = $props();

  const task = new Task();
  const items = new Live(['items', 'jobs'], () => ask({ type: 'items', query: { source, limit: 200 } }));
  const date = (item: ItemView) => Date.parse(item.time ?? item.received);
  // Nothing is kept of what a rejected sender wrote.
  const hasContent = (item: ItemView) => item.has_content && Boolean(item.title || item.text || item.url || item.attachments.length);
  const newest = $derived(items.value?.filter(hasContent).toSorted((a, b) => date(b) - date(a))[0]);
</script>

{#if newest}
  <p class="quote">{itemTitle(newest)}</p>
  {#if newest.state === 'baseline'}
    <p class="soft">What {source} already holds stays quiet. This is its newest item, and you can run the recipe on it for real.</p>
    <div><Button {task} run={() => ask({ type: 'replay', items: [newest.id] })}>Run it on this item</Button></div>
  {:else}
    <p role="status">
      {itemBadge(newest).label}.
      <button class="link" onclick={() => nav.open({ type: 'item', id: newest.id })}>See its way</button>
    </p>
  {/if}
{:else}
  <p class="soft">The first item of {source} will show here.</p>
{/if}
<Failure error={task.error ?? items.error} />
