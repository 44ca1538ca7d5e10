<!-- The senders whose items one source has dropped. Allowing one keeps them here until their items are replayed. -->
<script lang="ts" module>
  import type { TurnedAway } from '../generated/types';
  import { ask } from '../lib/api';

  let loading: Promise<[TurnedAway[], TurnedAway[]]> | undefined;

  /** A page can have a hundred of these lists, which ask at the same moment. */
  function load() {
    if (!loading) queueMicrotask(() => (loading = undefined));
    return (loading ??= Promise.all([ask({ type: 'turned_away' }), ask({ type: 'allowed_again' })]));
  }
</script>

<script lang="ts">
  import { count } from '../lib/format';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { source }: { source: string } = $props();

  const task = new Task();
  const live = new Live(['items', 'jobs', 'configuration'], load);
  const [refused = [], allowed = []] = $derived(live.value?.map((all) => all.filter((each) => each.source === source)) ?? []);
  let shown = $state(5);

  async function allow(sender: string, replay: boolean) {
    const replayed = await ask({ type: 'allow', source, senders: [sender], replay });
    nav.say(replay ? `Allowed ${sender} and replayed ${count(replayed.length, 'item')}` : `Allowed ${sender}`);
  }

  async function replay(senders: TurnedAway[]) {
    const replayed = await ask({ type: 'replay_dropped', source, senders: senders.map(({ sender }) => sender ?? '*') });
    nav.say(`Replayed ${count(replayed.length, 'item')}`);
  }
</script>

{#snippet who({ sender, count: items, last }: TurnedAway)}
  <p class="who grow">
    <bdi>{sender ?? 'No sender named'}</bdi>
    <span class="soft small">· {count(items, 'item')}, the last <Ago time={last} /></span>
  </p>
{/snippet}

{#if refused.length > 0}
  <h3 class="soft small">Rejected</h3>
  <ul class="tight">
    {#each refused.slice(0, shown) as each (each.sender)}
      {const sender = $derived(each.sender)}
      <li class="row wrap">
        {@render who(each)}
        {#if sender}
          <div class="row">
            <Button aria-label="Allow and replay {sender}" {task} run={() => allow(sender, true)}>Allow and replay</Button>
            <Button aria-label="Allow {sender}" {task} run={() => allow(sender, false)}>Allow</Button>
          </div>
        {/if}
      </li>
    {/each}
  </ul>
{/if}
{#if allowed.length > 0}
  <h3 class="soft small">Allowed now, with items that were dropped before</h3>
  <ul class="tight">
    {#each allowed.slice(0, shown) as each (each.sender)}
      <li class="row wrap">
        {@render who(each)}
        {#if each.sender}<Button aria-label="Replay {each.sender}" {task} run={() => replay([each])}>Replay</Button>{/if}
      </li>
    {/each}
  </ul>
  {#if allowed.length > 1 || !allowed[0]?.sender}
    <div><Button {task} run={() => replay(allowed)}>Replay all of these</Button></div>
  {/if}
{/if}
{#if Math.max(refused.length, allowed.length) > shown}
  <div><button type="button" class="link" onclick={() => (shown += 50)}>Show more</button></div>
{/if}
<Failure error={task.error ?? live.error} />

<style>
  h3 {
    margin-top: 4px;
  }
  .who {
    flex-basis: 180px;
  }
</style>
