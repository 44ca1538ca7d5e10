<script lang="ts">
  import { useHub } from '../../lib/hub';
  import AgentSheet from './AgentSheet.svelte';
  import Connect from './Connect.svelte';
  import { describeGrant } from './grants';
  import Section from './Section.svelte';

  const hub = useHub();
  const agents = $derived(hub.configuration.general.agents);
  let editing = $state<{ saved?: string }>();
  /** A new or renamed agent is of no use until its client knows its name. */
  let connecting = $state('');
</script>

<Section title="AI agents" verb="Add" onclick={() => ([editing, connecting] = [{}, ''])}>
  Lets an agent send messages and read items, as far as you grant it.
</Section>
{#each Object.entries(agents) as [name, grant] (name)}
  <div class="row wrap">
    <p class="grant grow"><strong>{name}</strong> <span class="soft small">{describeGrant(grant)}</span></p>
    <button class="button quiet" aria-label="Connect {name}" onclick={() => (connecting = name)}>Connect…</button>
    <button class="button" aria-label="Change {name}" onclick={() => (editing = { saved: name })}>Change…</button>
  </div>
{/each}

{#if editing}<AgentSheet saved={editing.saved} onnamed={(name) => (connecting = name)} onclose={() => (editing = undefined)} />
{:else if Object.hasOwn(agents, connecting)}<Connect agent={connecting} onclose={() => (connecting = '')} />{/if}

<style>
  .grant {
    flex-basis: 180px;
  }
</style>
