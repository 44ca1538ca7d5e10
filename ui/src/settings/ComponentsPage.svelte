<script lang="ts">
  import { ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Empty from '../parts/Empty.svelte';
  import Icon from '../parts/Icon.svelte';
  import ComponentList from './ComponentList.svelte';
  import ImportFeeds from './ImportFeeds.svelte';
  import RemoveComponents from './RemoveComponents.svelte';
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
  let removing = $state.raw<string[]>();

  const close = () => (removing = undefined);
</script>

<SettingsPage {title} {lead}>
  {#snippet actions()}
    <button class="button primary" onclick={() => nav.open({ type: 'component', kind })}>
      <Icon name="add" size={14} />Add {kind}
    </button>
  {/snippet}
  {#if kind === 'source'}<ImportFeeds />{/if}
  {#if ofKind(hub.configuration, kind).length > 0}
    <ComponentList {kind} onremove={(names) => (removing = names)} />
  {:else}
    <Empty icon="{kind}s" title="No {kind}s yet">{hint}</Empty>
  {/if}
</SettingsPage>

{#if removing}<RemoveComponents {kind} names={removing} onremoved={close} onclose={close} />{/if}
