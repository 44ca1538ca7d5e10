<!-- What is wrong with a source or destination just now. -->
<script lang="ts">
  import type { ComponentRef } from '../generated/types';
  import { sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import Ago from '../parts/Ago.svelte';
  import Callout from '../parts/Callout.svelte';
  import Prose from '../parts/Prose.svelte';

  let { component }: { component: ComponentRef } = $props();

  const hub = useHub();
  const now = $derived(hub.status.components.find(({ kind, name }) => kind === component.kind && name === component.name));
</script>

{#each now?.reasons ?? [] as { cause, consequence, remedy, since }, index (index)}
  <Callout tone={now?.state === 'failed' ? 'bad' : 'warn'}>
    <p><strong><Prose text={sentence(cause)} /></strong></p>
    <p><Prose text="{sentence(consequence)} {remedy}" /> <span class="soft">It began <Ago time={since} />.</span></p>
  </Callout>
{/each}
