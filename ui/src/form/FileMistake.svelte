<!-- Says that nothing can be saved while the file is invalid. Its repair opens over a form, so what was typed stays. -->
<script lang="ts">
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Callout from '../parts/Callout.svelte';
  import { repairOf } from '../repair/repairs';

  /** A `brief` one leaves the mistake itself to the repair. */
  let { brief = false }: { brief?: boolean } = $props();

  const hub = useHub();
  const problem = $derived(hub.status.problems.find((each) => repairOf(each).type === 'invalid_file'));
</script>

{#if hub.configuration.error}
  <Callout tone="bad">
    <div class="row">
      <p class="grow"><strong>The configuration file has a mistake.</strong> Nothing can be saved here until it is fixed.</p>
      {#if problem}<button type="button" class="button" onclick={() => nav.open({ type: 'repair', problem })}>Fix…</button>{/if}
    </div>
    {#if !brief}<p class="mono">{hub.configuration.error}</p>{/if}
  </Callout>
{/if}
