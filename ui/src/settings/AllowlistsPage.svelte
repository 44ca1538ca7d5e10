<script lang="ts">
  import { useHub } from '../lib/hub';
  import Empty from '../parts/Empty.svelte';
  import Allowlist from './Allowlist.svelte';
  import SettingsPage from './SettingsPage.svelte';

  const hub = useHub();
  // Sources that choose their senders come first: fifty feeds should not bury them.
  const sources = $derived(
    hub.configuration.sources.map((each) => ({ ...each, open: !each.closed && !each.settings.allow && !each.settings.deny })),
  );
</script>

<SettingsPage title="Allowlists" lead="Whose items may run your rules. Anyone else’s are turned away, and listed here.">
  {#each sources.toSorted((a, b) => Number(a.open) - Number(b.open)) as { name } (name)}
    <Allowlist source={name} />
  {:else}
    <Empty icon="allowlists" title="No sources yet">Each source that you add gets an allowlist here.</Empty>
  {/each}
</SettingsPage>
