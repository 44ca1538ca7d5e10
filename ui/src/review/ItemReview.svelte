<!-- Items that wait for a replay or a dismissal, oldest first. -->
<script lang="ts">
  import type { ItemQuery, ItemView } from '../generated/types';
  import { ask } from '../lib/api';
  import { count } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { itemBadge, itemTitle } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import Button from '../parts/Button.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Failure from '../parts/Failure.svelte';
  import { decided, dismissItems } from './decided.svelte';
  import { DISMISS } from './decisions';
  import ItemActions from './ItemActions.svelte';
  import ItemDetail from './ItemDetail.svelte';
  import Paged from './Paged.svelte';

  let { query }: { query: ItemQuery } = $props();

  const task = new Task();
  let asking = $state.raw<{ verb: 'Replay' | 'Dismiss'; items: ItemView[] }>();

  const load = (limit?: number) => ask({ type: 'items', query: { ...query, oldest_first: true, limit } });
  const confirm = async (verb: 'Replay' | 'Dismiss') => (asking = { verb, items: await load() });

  async function replay(items: ItemView[]) {
    await ask({ type: 'replay', items: items.map(({ id }) => id) });
    decided.report(`Offered ${count(items.length, 'item')} to the rules again.`);
  }
</script>

<Failure error={task.error} />
<Paged topics={['items']} {load}>
  {#snippet all()}
    {#if query.needs_review}<Button {task} run={() => confirm('Replay')}>Replay all…</Button>{/if}
    <Button {task} run={() => confirm('Dismiss')}>Dismiss all…</Button>
  {/snippet}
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
    {#if item.detail}<p><ItemDetail {item} /></p>{/if}
    <ItemActions {item} />
  {/snippet}
</Paged>

{#if asking}
  {const { verb, items } = $derived(asking)}
  <Confirm
    title="{verb} {count(items.length, 'item')}?"
    verb="{verb} all"
    run={() => (verb === 'Replay' ? replay(items) : dismissItems(items))}
    onclose={() => (asking = undefined)}
  >
    {#if verb === 'Dismiss'}
      <p>{DISMISS.effect}</p>
    {:else if query.state === 'unaccounted'}
      <p><strong>They may have been delivered already.</strong> If so, each will then be there twice.</p>
    {:else}
      <p>They are offered to today’s rules, oldest first.</p>
    {/if}
  </Confirm>
{/if}
