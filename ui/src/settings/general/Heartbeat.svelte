<script lang="ts">
  import { useHub } from '../../lib/hub';
  import Ago from '../../parts/Ago.svelte';
  import Reasons from '../Reasons.svelte';
  import { HEARTBEAT_FIELDS } from './fields';
  import GeneralSheet from './GeneralSheet.svelte';
  import Section from './Section.svelte';

  const REMOVAL = {
    verb: 'Switch off',
    cost: 'Waybill forgets the address. The service will report that the pings have stopped, unless you pause it there.',
    edit: { type: 'set_general', key: 'heartbeat', value: null },
  } as const;

  const hub = useHub();
  const heartbeat = $derived(hub.configuration.general.heartbeat);
  const health = $derived(hub.status.components.find(({ kind, name }) => kind === 'system' && name === 'heartbeat'));
  let editing = $state(false);
</script>

<Section title="Heartbeat" verb={heartbeat ? 'Change' : 'Set up'} onclick={() => (editing = true)}>
  {#if heartbeat}Every {heartbeat.every ?? '5m'} while nothing needs you. Last sent: <Ago time={health?.last_success ?? null} />.
  {:else}Lets an outside service tell you when Waybill or this computer has stopped.{/if}
</Section>
<Reasons component={{ kind: 'system', name: 'heartbeat' }} />

{#if editing}
  <GeneralSheet
    title="Heartbeat"
    table="heartbeat"
    fields={HEARTBEAT_FIELDS}
    read={(general) => general.heartbeat ?? {}}
    write={(value) => [{ type: 'set_general', key: 'heartbeat', value }]}
    removal={heartbeat ? REMOVAL : undefined}
    onclose={() => (editing = false)}
  >
    <p>
      Waybill posts to a service such as Healthchecks.io while nothing needs you and it is not paused. The service tells
      you when the posts stop.
    </p>
  </GeneralSheet>
{/if}
