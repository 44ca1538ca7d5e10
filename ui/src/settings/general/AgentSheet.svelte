<script lang="ts">
  import Labelled from '../../form/Labelled.svelte';
  import { checkName, NAME } from '../../form/saving';
  import { fieldsOf, type Values } from '../../form/schema';
  import type { FileEdit } from '../../generated/types';
  import { useHub } from '../../lib/hub';
  import MultiSelect from '../../parts/MultiSelect.svelte';
  import { allTags } from '../list';
  import GeneralSheet from './GeneralSheet.svelte';
  import { namesIn } from './grants';

  /** Without `saved`, it adds an agent. `onnamed` hears a name that no client knows yet. */
  let { saved, onnamed, onclose }: { saved?: string; onnamed: (name: string) => void; onclose: () => void } = $props();

  const RENAMING = 'After a new name, connect its client again. Its unsent messages then wait for your approval.';
  const COST = 'It can no longer send or read. Its unsent messages wait for your approval, and its history stays.';
  const CAUTIOUS = { approve: true, limit: '20/1h' };
  const FIELDS = fieldsOf({
    properties: {
      approve: { type: 'boolean', title: 'Hold each message for my approval', description: 'An agent can pass on whatever it reads.' },
      limit: { title: 'Limit', examples: ['20/1h'], description: 'Such as 20/1h. Messages past it are held for you.' },
    },
  });
  const OWN = [
    { key: NAME, label: 'Name' },
    { key: 'send', label: 'May send to' },
    { key: 'read', label: 'May read' },
  ];

  const hub = useHub();
  const { sources, destinations, general } = $derived(hub.configuration);
  const options = $derived({
    send: destinations.map(({ name }) => ({ value: name })),
    read: [...allTags(sources).map((tag) => ({ value: `tag:${tag}`, label: `All tagged ${tag}` })), ...sources.map(({ name }) => ({ value: name }))],
  });
  let tried = $state('');

  function write({ [NAME]: typed, ...grant }: Values): FileEdit[] {
    const name = String(typed ?? '').trim();
    checkName(name, saved, Object.keys(general.agents).map((other) => ({ name: other })));
    tried = name;
    const old: FileEdit[] = saved === undefined || saved === name ? [] : [{ type: 'remove_agent', name: saved }];
    return [...old, { type: 'set_agent', name, grant }];
  }
</script>

<GeneralSheet
  title={saved ?? 'Add an agent'}
  table="agents.{tried}"
  fields={FIELDS}
  ownFields={OWN}
  read={({ agents }) => (saved === undefined ? CAUTIOUS : { [NAME]: saved, ...agents[saved] })}
  {write}
  removal={saved === undefined ? undefined : { verb: 'Take away its access', cost: COST, edit: { type: 'remove_agent', name: saved } }}
  onsaved={() => tried !== saved && onnamed(tried)}
  {onclose}
>
  {#snippet children(values, set, placed)}
    {const errorAt = (key: string) => (placed?.key === key ? placed.text : undefined)}
    <Labelled label="Name" help={saved === undefined ? 'What the history calls it, such as coder.' : RENAMING} error={errorAt(NAME)}>
      {#snippet children(ties)}
        <input {...ties} autocomplete="off" spellcheck="false" bind:value={() => values[NAME] ?? '', (name) => set(NAME, name)} />
      {/snippet}
    </Labelled>
    {#each [['send', 'May send to'], ['read', 'May read']] as const as [key, label] (key)}
      <MultiSelect
        {label}
        options={options[key]}
        help={options[key].length === 0 ? 'There is nothing to choose yet.' : undefined}
        error={errorAt(key)}
        bind:chosen={() => namesIn(values[key]), (names) => set(key, names)}
      />
    {/each}
  {/snippet}
</GeneralSheet>
