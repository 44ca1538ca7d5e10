<script lang="ts">
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import Empty from '../parts/Empty.svelte';
  import Icon from '../parts/Icon.svelte';
  import SettingsPage from '../settings/SettingsPage.svelte';
  import { summarize } from './summary';

  const hub = useHub();
</script>

<SettingsPage title="Rules" lead="Which items go where.">
  {#snippet actions()}
    <button class="button primary" onclick={() => nav.open({ type: 'rule' })}>
      <Icon name="add" size={14} />Add rule
    </button>
  {/snippet}
  {#if hub.configuration.rule_definitions.length > 0}
    <ul class="card list">
      {#each hub.configuration.rule_definitions as rule (rule.name)}
        <li>
          <button class="entry row" onclick={() => nav.open({ type: 'rule', name: rule.name })}>
            <span class="grow">
              <strong>{rule.name}</strong><br />
              <span class="soft small">{summarize(rule, hub.configuration.sources)}</span>
            </span>
            {#if rule.enabled === false}<Badge {...COMPONENT_STATES.disabled} />{/if}
            <Icon name="next" />
          </button>
        </li>
      {/each}
    </ul>
  {:else}
    <Empty icon="rules" title="No rules yet">A rule takes items from a source and sends them to a destination.</Empty>
  {/if}
</SettingsPage>
