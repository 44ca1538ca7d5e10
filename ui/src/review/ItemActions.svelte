<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { ask } from '../lib/api';
  import { allowsEveryone, configured, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { canReplay } from '../lib/words';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { item }: { item: ItemView } = $props();
  const hub = useHub();
  const task = new Task();
  const source = $derived(configured(hub.configuration, { kind: 'source', name: item.source }));
  let replayed = $state(false);

  async function replay(allow?: string) {
    replayed = false;
    if (allow) await ask({ type: 'allow', source: item.source, senders: [allow], replay: false });
    await ask({ type: 'replay', items: [item.id] });
    replayed = true;
  }
</script>

{#if canReplay(item) || item.needs_review}
  <div class="row">
    {#if item.reason === 'not_allowed' && item.sender && source && !allowsEveryone(source)}
      {const sender = $derived(item.sender)}
      <Button {task} run={() => replay(sender)}>Allow the sender and replay</Button>
    {/if}
    {#if canReplay(item)}<Button {task} run={replay}>Replay</Button>{/if}
    {#if item.needs_review}
      <Button class="quiet" {task} run={() => ask({ type: 'dismiss', ids: [item.id] })}>Dismiss</Button>
    {/if}
    <span class="soft small" role="status">{replayed && canReplay(item) ? 'Replayed, and nothing was sent.' : ''}</span>
  </div>
{/if}
<Failure error={task.error} />
