<!-- A message that waits for a person, whole, beside the item that caused it. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import ItemContent from '../history/ItemContent.svelte';
  import { ask } from '../lib/api';
  import { configured, listOf, useHub } from '../lib/hub';
  import { Live } from '../lib/live.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Message from '../parts/Message.svelte';

  let { job }: { job: JobView } = $props();

  const HEADINGS = { message: 'Will be sent', step: 'The step will be given', digest_entry: 'Will go into the digest' };
  /** The settings by which destinations name who gets their messages. */
  const ADDRESSES = ['to', 'chat', 'room', 'channel', 'topic'];

  const hub = useHub();
  const destination = $derived(configured(hub.configuration, { kind: 'destination', name: job.destination }));
  const addresses = $derived(
    ADDRESSES.filter((key) => destination?.settings[key]?.constructor !== Object).flatMap((key) => listOf(destination, key)),
  );
  // A message without a rule is its own item.
  const cause = $derived(job.rule === null ? null : job.item);
  const why = new Live([], async () => (cause === null ? null : ask({ type: 'why', id: cause })));
</script>

<div class="sides">
  {#if cause}
    <div class="tight">
      <p class="soft small">Came in{#if why.value}&nbsp;from {why.value.item.source}{/if}</p>
      <Loaded live={why}>
        {#snippet children(found)}{#if found}<ItemContent item={found.item} brief />{/if}{/snippet}
      </Loaded>
    </div>
  {/if}
  <div class="tight">
    <p class="soft small">{HEADINGS[job.role]}</p>
    <div class="card padded tight">
      {#if !job.recipient && addresses.length > 0}<p><span class="soft">To:</span> <bdi>{addresses.join(', ')}</bdi></p>{/if}
      <Message recipient={job.recipient} title={job.title} parts={[job.text ?? '']} html={job.html} files={job.files} />
      {#if !job.text && job.files.length === 0}<p class="soft">Its text is not made yet.</p>{/if}
    </div>
  </div>
</div>
{#if job.note}<p>{job.note}</p>{/if}

<style>
  .sides {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(220px, 1fr));
    gap: 10px;
    margin-bottom: 4px;
  }
  .sides :global(.card) {
    flex: 1;
  }
</style>
