<!-- Why a rule took an item or left it. -->
<script lang="ts">
  import type { Verdict } from '../generated/types';
  import { nav } from '../lib/nav.svelte';
  import HubText from '../parts/HubText.svelte';
  import Prose from '../parts/Prose.svelte';
  import { explain } from './verdicts';

  let { verdict }: { verdict: Verdict } = $props();

  const earlier = $derived(verdict.duplicate_of);
</script>

{#each explain(verdict) as line, index (index)}
  {#if verdict.result === 'failed'}<p class="mono">{line}</p>
  {:else if verdict.result === 'duplicate' || verdict.result === 'stopped'}<p class="soft"><HubText text={line} /></p>
  {:else}<p class="soft"><Prose text={line} /></p>{/if}
{/each}
{#if earlier}
  <div>
    <button type="button" class="link" onclick={() => nav.open({ type: 'item', id: earlier })}>
      Show the earlier item
    </button>
  </div>
{/if}
