<script lang="ts">
  import { ask } from '../lib/api';
  import { count } from '../lib/format';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { source }: { source: string } = $props();

  const task = new Task();
  const live = new Live(['items'], () => ask({ type: 'turned_away' }));
  const all = $derived(live.value?.filter((each) => each.source === source) ?? []);
  let shown = $state(5);

  async function allow(sender: string, replay: boolean) {
    const replayed = await ask({ type: 'allow', source, senders: [sender], replay });
    nav.say(replay ? `Allowed ${sender} and replayed ${count(replayed.length, 'item')}` : `Allowed ${sender}`);
  }
</script>

{#if all.length > 0}
  <h3 class="soft small">Turned away</h3>
  <ul class="tight">
    {#each all.slice(0, shown) as { sender, count: items, last } (sender)}
      <li class="row">
        <p class="grow">
          <bdi>{sender ?? 'No sender named'}</bdi>
          <span class="soft small">{count(items, 'item')}, last <Ago time={last} /></span>
        </p>
        {#if sender}
          <Button class="quiet" aria-label="Allow and replay {sender}" {task} run={() => allow(sender, true)}>
            Allow and replay
          </Button>
          <Button aria-label="Allow {sender}" {task} run={() => allow(sender, false)}>Allow</Button>
        {/if}
      </li>
    {/each}
  </ul>
  {#if all.length > shown}<div><button class="link" onclick={() => (shown += 50)}>Show more</button></div>{/if}
{/if}
<Failure error={task.error ?? live.error} />

<style>
  h3 {
    margin-top: 4px;
  }
</style>
