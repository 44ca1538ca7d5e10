<script lang="ts">
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Empty from '../parts/Empty.svelte';
  import Icon from '../parts/Icon.svelte';
  import SettingsPage from '../settings/SettingsPage.svelte';
  import { describe } from './conditions';

  const hub = useHub();
</script>

<SettingsPage title="Rules" lead="Which items go where.">
  {#snippet actions()}
    <button class="button primary" onclick={() => nav.open({ type: 'rule' })}>
      <Icon name="add" size={14} />Add rule
    </button>
  {/snippet}
  {#if hub.configuration.rules.length > 0}
    <ul class="card list">
      {#each hub.configuration.rules as { name, from, when, via, to, digest } (name)}
        <li>
          <button class="entry row" onclick={() => nav.open({ type: 'rule', name })}>
            <span class="grow">
              <strong>{name}</strong><br />
              <span class="soft small">
                From {from.join(', ')}{via ? ` through ${via}` : ''} to {to.join(', ')}{digest
                  ? ', as a digest'
                  : ''}{when ? `, when ${describe(when)}` : ''}
              </span>
            </span>
            <Icon name="next" />
          </button>
        </li>
      {/each}
    </ul>
  {:else}
    <Empty icon="rules" title="No rules yet">A rule takes items from a source and sends them to a destination.</Empty>
  {/if}
</SettingsPage>
