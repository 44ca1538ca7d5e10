<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { RequestError } from '../generated/types';
  import { sentence } from '../lib/format';
  import Callout from './Callout.svelte';

  let { error, children }: { error: RequestError | undefined; children?: Snippet } = $props();
</script>

{#if error}
  <Callout tone="bad">
    <p>{sentence(error.message)} {error.remedy}</p>
    {#if children}<div class="row wrap">{@render children()}</div>{/if}
  </Callout>
{/if}
