<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { ask } from '../lib/api';
  import { allowsEveryone, configured, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import { decided, dismissItems } from './decided.svelte';
  import { canReplay, replayReport } from './decisions';

  let { item }: { item: ItemView } = $props();

  /** How often, and how many milliseconds apart, a replayed item is looked at until the rules have had it. */
  const LOOKS = 20;
  const PAUSE = 100;

  const hub = useHub();
  const task = new Task();
  const source = $derived(configured(hub.configuration, { kind: 'source', name: item.source }));
  const isOff = $derived(
    hub.status.components.some(({ kind, name, state }) => kind === 'source' && name === item.source && state === 'disabled'),
  );
  const canDismiss = $derived(item.needs_review || (item.state === 'held' && (isOff || !source)));
  // One that needs a review was rejected for the destination that it names, and not for its sender.
  const stranger = $derived(
    item.reason === 'not_allowed' && !item.needs_review && source && !allowsEveryone(source) ? item.sender : null,
  );

  async function replay(allow?: string) {
    const { id, source } = item;
    if (allow) await ask({ type: 'allow', source, senders: [allow], replay: false });
    await ask({ type: 'replay', items: [id] });
    for (let look = 1; ; look++) {
      const { item: after } = await ask({ type: 'why', id });
      if (after.state !== 'held' || after.needs_review || hub.status.paused || look === LOOKS) {
        return decided.report(replayReport(after, hub.status.paused));
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
    }
  }
</script>

{#if canReplay(item) || canDismiss}
  <div class="row wrap">
    {#if stranger}<Button {task} run={() => replay(stranger)}>Allow the sender and replay</Button>{/if}
    {#if canReplay(item)}
      <Button {task} run={replay}>{item.state === 'unaccounted' ? 'Replay anyway' : 'Replay'}</Button>
    {/if}
    {#if canDismiss}<Button class={{ quiet: canReplay(item) }} {task} run={() => dismissItems([item])}>Dismiss</Button>{/if}
  </div>
{/if}
<Failure error={task.error} />
