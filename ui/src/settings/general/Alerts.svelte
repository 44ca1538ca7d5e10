<script lang="ts">
  import type { Values } from '../../form/schema';
  import type { FileEdit } from '../../generated/types';
  import { ofKind, useHub } from '../../lib/hub';
  import { nav } from '../../lib/nav.svelte';
  import MultiSelect from '../../parts/MultiSelect.svelte';
  import { introduce } from '../catalog';
  import Reasons from '../Reasons.svelte';
  import AlertTest from './AlertTest.svelte';
  import GeneralSheet from './GeneralSheet.svelte';
  import { namesIn } from './grants';
  import Section from './Section.svelte';

  const hub = useHub();
  const alerts = $derived(hub.configuration.general.alerts);
  const options = $derived(
    hub.configuration.destinations.map(({ name, type }) => ({
      value: name,
      note: introduce(ofKind(hub.catalog, 'destination'), type).title,
    })),
  );
  let editing = $state(false);

  function write(values: Values): FileEdit[] {
    const names = namesIn(values.alerts);
    return [{ type: 'set_general', key: 'alerts', value: names.length > 0 ? names : null }];
  }
</script>

<Section title="Alerts to your phone" verb={alerts.length > 0 ? 'Change' : 'Set up'} onclick={() => (editing = true)}>
  {#if alerts.length > 0}When something needs you, and when it is over, Waybill also tells {alerts.join(', ')}.
  {:else}Hear of a problem while you are away. For now, only this desktop tells you.{/if}
</Section>
<AlertTest destinations={alerts} />
<Reasons component={{ kind: 'system', name: 'alerts' }} />

{#if editing}
  <GeneralSheet
    title="Alerts to your phone"
    read={({ alerts }) => ({ alerts })}
    {write}
    ownFields={[{ key: 'alerts', label: 'Send alerts to' }]}
    onclose={() => (editing = false)}
  >
    {#snippet children(values, set, placed)}
      {const onadded = (name: string) => set('alerts', [...namesIn(values.alerts), name])}
      <MultiSelect
        label="Send alerts to"
        {options}
        help="Telegram, ntfy, Matrix or mail can reach a phone. With two, each tells you when the other fails."
        error={placed?.key === 'alerts' ? placed.text : undefined}
        bind:chosen={() => namesIn(values.alerts), (names) => set('alerts', names)}
      >
        <button type="button" class="link" onclick={() => nav.open({ type: 'component', kind: 'destination', onadded })}>
          New destination…
        </button>
      </MultiSelect>
      <AlertTest destinations={namesIn(values.alerts)} />
    {/snippet}
  </GeneralSheet>
{/if}
