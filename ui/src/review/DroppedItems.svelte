<script lang="ts">
  import { ask } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { canReplay, itemBadge, itemTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import Button from '../parts/Button.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Failure from '../parts/Failure.svelte';
  import ItemActions from './ItemActions.svelte';
  import Paged from './Paged.svelte';

  let { source }: { source?: string } = $props();

  const task = new Task();
  let dismissing = $state.raw<string[]>();

  const load = (limit?: number) => ask({ type: 'items', query: { source, needs_review: true, limit } });
  const everyId = async () => (await load()).filter(canReplay).map(({ id }) => id);
</script>

<Paged topics={['items']} {load}>
  {#snippet row(item)}
    <div class="row">
      <div class="grow">
        <button class="opens clip" onclick={() => nav.open({ type: 'item', id: item.id })}>
          <strong>{itemTitle(item)}</strong>
        </button>
        <p class="soft small">From {item.source} · <Ago time={item.received} /></p>
      </div>
      <Badge {...itemBadge(item)} />
    </div>
    {#if item.detail}<p>{sentence(item.detail)}</p>{/if}
    <ItemActions {item} />
  {/snippet}
  {#snippet all()}
    <Button {task} run={async () => ask({ type: 'replay', items: await everyId() })}>Replay all</Button>
    <Button {task} run={async () => (dismissing = await everyId())}>Dismiss all…</Button>
  {/snippet}
</Paged>
<Failure error={task.error} />

{#if dismissing}
  {const ids = $derived(dismissing)}
  <Confirm
    title="Dismiss {count(ids.length, 'item')}?"
    verb="Dismiss"
    run={() => ask({ type: 'dismiss', ids })}
    onclose={() => (dismissing = undefined)}
  >
    <p>Nothing is sent for them. They stay in the history.</p>
  </Confirm>
{/if}
