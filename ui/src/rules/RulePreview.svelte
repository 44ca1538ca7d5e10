<!-- What a rule would do with recent items. It sends and runs nothing. -->
<script lang="ts">
  import type { Preview, RuleSpec } from '../generated/types';
  import { ask } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { Live, settled } from '../lib/live.svelte';
  import { itemTitle, VERDICTS, type Badge as Look } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import Callout from '../parts/Callout.svelte';

  let { rule }: { rule: RuleSpec } = $props();

  const RECENT = 20;

  const draft = settled(() => rule);
  const live = new Live(() =>
    ask({ type: 'preview', rule: null, draft: { ...draft.value, name: draft.value.name || 'draft' }, limit: RECENT }),
  );

  const passes = (preview: Preview) => preview.allowed && preview.result === 'matched';
  const look = (preview: Preview): Look =>
    preview.allowed ? VERDICTS[preview.result] : { tone: 'off', label: 'Not allowed' };
</script>

{#if live.error}
  <Callout tone="warn"><p>{sentence(live.error.message)}</p></Callout>
{:else if live.value?.length === 0}
  <p class="soft">No recent items to try it on yet.</p>
{:else if live.value}
  <p class="soft" role="status">
    {live.value.filter(passes).length} of the last {count(live.value.length, 'item')} would be sent.
  </p>
  <ul class="card list small">
    {#each live.value.toSorted((a, b) => Number(passes(b)) - Number(passes(a))) as preview (preview.item.id)}
      <li>
        <div class="row">
          <span class={['grow clip', { soft: !passes(preview) }]}>{itemTitle(preview.item)}</span>
          <Badge {...look(preview)} />
        </div>
        {#if preview.result === 'failed'}<p class="mono">{preview.detail}</p>{/if}
        {#each preview.messages as { destination, parts } (destination)}
          {#each parts as part, index (index)}
            <p class="quote">
              <span class="soft">{destination}:</span>
              {part.length > 400 ? `${part.slice(0, 400)}…` : part}
            </p>
          {/each}
        {/each}
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul > li {
    padding: 6px 12px;
  }
  .quote {
    margin: 3px 0 2px;
  }
</style>
