<script lang="ts">
  import type { ComponentKind } from './generated/types';
  import { desktop } from './lib/api';
  import { count } from './lib/format';
  import { useHub } from './lib/hub';
  import { nav } from './lib/nav.svelte';
  import Confirm from './parts/Confirm.svelte';

  const hub = useHub();
  const active = (kind: ComponentKind) =>
    hub.status.components.filter((each) => each.kind === kind && each.state !== 'disabled');
  const unsent = $derived(active('destination').reduce((sum, each) => sum + each.unfinished, 0));
</script>

<Confirm title="Quit Waybill?" verb="Quit" run={desktop.quit} onclose={() => nav.close()}>
  <p>
    Until you start it again, {count(active('source').length, 'source')} will not be checked, no rule will run and nothing
    will be sent.
    {#if unsent > 0}{count(unsent, 'unsent message')} will be kept.{/if}
  </p>
  <p class="soft">To keep it running, close the window instead.</p>
</Confirm>
