<!-- What is wrong with a source or destination just now. -->
<script lang="ts">
  import type { ComponentRef } from '../generated/types';
  import { sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Callout from '../parts/Callout.svelte';
  import HubText from '../parts/HubText.svelte';

  let { component }: { component: ComponentRef } = $props();

  const hub = useHub();
  const isThis = ({ kind, name }: ComponentRef) => kind === component.kind && name === component.name;
  const now = $derived(hub.status.components.find(isThis));
  // A remedy may name Retry or Dismiss, which the problem's own sheet has.
  const isRepairing = $derived(nav.sheets.some(({ type }) => type === 'repair'));
  const problemOf = (cause: string) => hub.status.problems.find((each) => cause.startsWith(each.cause) && each.affects.some(isThis));
</script>

{#each now?.reasons ?? [] as { cause, consequence, remedy, since }, index (index)}
  {const problem = $derived(isRepairing ? undefined : problemOf(cause))}
  <Callout tone={now?.state === 'failed' ? 'bad' : 'warn'}>
    <p><strong><HubText text={sentence(cause)} about={component} /></strong></p>
    <p><HubText text="{sentence(consequence)} {remedy}" about={component} /> <span class="soft">It began <Ago time={since} />.</span></p>
    {#if problem}
      <div><button type="button" class="link" onclick={() => nav.open({ type: 'repair', problem })}>Open this problem…</button></div>
    {/if}
  </Callout>
{/each}
