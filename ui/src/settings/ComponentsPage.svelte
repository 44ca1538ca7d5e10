<script lang="ts">
  import type { Configured } from '../generated/types';
  import { ask } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import Empty from '../parts/Empty.svelte';
  import Icon from '../parts/Icon.svelte';
  import { readsFrom, sendsTo } from '../rules/summary';
  import { introduce } from './catalog';
  import PathAction from './PathAction.svelte';
  import SettingsPage from './SettingsPage.svelte';

  let { kind }: { kind: 'source' | 'destination' } = $props();

  const WORDS = {
    source: {
      title: 'Sources',
      lead: 'Where items come from.',
      hint: 'Add a feed, a mailbox, a chat or a folder to watch.',
    },
    destination: {
      title: 'Destinations',
      lead: 'Where rules send their messages.',
      hint: 'Add a notification, a chat, a webhook or a command.',
    },
  };

  const hub = useHub();
  const { title, lead, hint } = $derived(WORDS[kind]);
  const all = $derived(ofKind(hub.configuration, kind));

  function rulesOf(component: Configured) {
    const { rule_definitions: rules, sources } = hub.configuration;
    return rules.filter((rule) => (kind === 'source' ? readsFrom(rule, component, sources) : sendsTo(rule, component.name)));
  }

  async function importFeeds(path: string) {
    const { added, skipped } = await ask({ type: 'import', path });
    return [`Added ${count(added.length, 'feed')}.`, ...skipped.map(sentence)].join('\n');
  }
</script>

<SettingsPage {title} {lead}>
  {#snippet actions()}
    <button class="button primary" onclick={() => nav.open({ type: 'component', kind })}>
      <Icon name="add" size={14} />Add {kind}
    </button>
  {/snippet}
  {#if all.length > 0}
    <ul class="card list">
      {#each all as component (component.name)}
        {const { name, type } = $derived(component)}
        {const state = $derived(hub.status.components.find((each) => each.kind === kind && each.name === name)?.state)}
        {const rules = $derived(rulesOf(component).length)}
        <li>
          <button class="entry row" onclick={() => nav.open({ type: 'component', kind, name })}>
            <span class="grow">
              <strong>{name}</strong><br />
              <span class="soft small">
                {introduce(ofKind(hub.catalog, kind), type).title} · {rules > 0
                  ? `in ${count(rules, 'rule')}`
                  : 'in no rule'}
              </span>
            </span>
            {#if state}<Badge {...COMPONENT_STATES[state]} />{/if}
            <Icon name="next" />
          </button>
        </li>
      {/each}
    </ul>
  {:else}
    <Empty icon="{kind}s" title="No {kind}s yet">{hint}</Empty>
  {/if}
  {#if kind === 'source'}
    <details>
      <summary>Import feeds from another reader</summary>
      <PathAction
        label="OPML file"
        help="The full path of the file that the reader exported."
        verb="Import"
        run={importFeeds}
      />
    </details>
  {/if}
</SettingsPage>
