<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { ComponentRef, RequestError } from '../generated/types';
  import { sentence } from '../lib/format';
  import Callout from './Callout.svelte';
  import HubText from './HubText.svelte';

  let { error, about, children }: { error: RequestError | undefined; about?: ComponentRef; children?: Snippet } = $props();
</script>

{#if error}
  <Callout tone="bad">
    <p><HubText text="{sentence(error.message)} {error.remedy ?? ''}" {about} /></p>
    {#if children}<div class="row wrap">{@render children()}</div>{/if}
  </Callout>
{/if}
