<script lang="ts">
  import { listOf, useHub } from '../lib/hub';
  import { matches } from '../parts/choices';
  import Empty from '../parts/Empty.svelte';
  import Allowlist from './Allowlist.svelte';
  import { hasSenders } from './catalog';
  import SettingsPage from './SettingsPage.svelte';

  const hub = useHub();
  // Sources that choose their senders come first: fifty feeds should not bury them.
  const sources = $derived(
    hub.configuration.sources
      .filter(hasSenders)
      .map((each) => ({ ...each, open: !each.closed && !each.settings.allow && !each.settings.deny })),
  );
  let search = $state('');
  const shown = $derived(sources.filter((each) => matches(search, [each.name, ...listOf(each, 'allow'), ...listOf(each, 'deny')])));
</script>

<SettingsPage title="Allowlists" lead="Whose items may run your rules. Anyone else’s are rejected, and listed here.">
  {#if sources.length > 5 || search !== ''}
    <input type="search" aria-label="Search allowlists" placeholder="Search sources and senders" bind:value={search} />
  {/if}
  {#each shown.toSorted((a, b) => Number(a.open) - Number(b.open)) as { name } (name)}
    <Allowlist source={name} />
  {:else}
    {#if search !== ''}<p class="soft">Nothing matches.</p>
    {:else}<Empty icon="allowlists" title="No allowlists yet">Each source whose items have a sender gets one here.</Empty>{/if}
  {/each}
</SettingsPage>
