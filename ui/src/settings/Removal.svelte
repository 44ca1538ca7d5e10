<!-- Says what taking a sender off an allowlist will drop, before it does. -->
<script lang="ts">
  import { ask } from '../lib/api';
  import { count } from '../lib/format';
  import { Live } from '../lib/live.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Loaded from '../parts/Loaded.svelte';

  let { source, sender, isLast, onclose }: { source: string; sender: string; isLast: boolean; onclose: () => void } = $props();

  const effect = new Live(['items', 'jobs'], () => ask({ type: 'removal_effect', source, senders: [sender] }));
</script>

<Confirm
  title="Remove {sender}?"
  verb="Remove"
  run={() => ask({ type: 'disallow', source, senders: [sender] })}
  {onclose}
>
  <Loaded live={effect}>
    {#snippet children({ held, jobs })}
      {const lost = $derived([held && count(held, 'held item'), jobs && count(jobs, 'unsent message')].filter(Boolean))}
      <p>
        {#if lost.length > 0}<strong>This drops {lost.join(' and ')}.</strong>
        {:else if jobs === 0}Nothing of theirs is waiting, so nothing is dropped.{/if}
        {#if jobs === null}The queue cannot be read just now; any unsent message of theirs in it is dropped too.{/if}
      </p>
    {/snippet}
  </Loaded>
  {#if isLast}<p><strong>Nobody will be allowed then.</strong> To allow everyone, add the entry *.</p>
  {:else}<p class="soft">Their new items will be rejected, unless another entry allows them.</p>{/if}
</Confirm>
