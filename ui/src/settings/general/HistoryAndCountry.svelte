<script lang="ts">
  import { fieldsOf } from '../../form/schema';
  import { useHub } from '../../lib/hub';
  import { REGION_FIELDS } from './fields';
  import GeneralSheet from './GeneralSheet.svelte';
  import Section from './Section.svelte';

  const KEYS = ['retention', 'region'] as const;
  const FIELDS = fieldsOf({
    properties: {
      retention: {
        title: 'Keep content for',
        format: 'duration',
        default: '30d',
        description: 'Such as 90d. Older content is erased for good, so a shorter time cannot be undone.',
      },
    },
  }).concat(REGION_FIELDS);

  const hub = useHub();
  const { retention, region } = $derived(hub.configuration.general);
  let editing = $state(false);
</script>

<Section title="History and country" verb="Change" onclick={() => (editing = true)}>
  Finished items keep their content for {retention ?? '30d'}. Phone numbers are read as in {region ?? 'the system’s country'}.
</Section>

{#if editing}
  <GeneralSheet
    title="History and country"
    fields={FIELDS}
    read={(general) => Object.fromEntries(KEYS.flatMap((key) => (general[key] === null ? [] : [[key, general[key]]])))}
    write={(values) => KEYS.map((key) => ({ type: 'set_general', key, value: values[key] ?? null }))}
    onclose={() => (editing = false)}
  >
    <p>An item’s sender, state and receipts stay for good, and so does all that still needs you.</p>
  </GeneralSheet>
{/if}
