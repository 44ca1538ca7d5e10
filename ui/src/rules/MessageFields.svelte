<!-- The message of a rule or of a branch. What a branch leaves empty is taken from its rule. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Labelled from '../form/Labelled.svelte';
  import Switch from '../form/Switch.svelte';
  import CodeInput from './CodeInput.svelte';
  import { ITEM_LISTS, type MessageKeys } from './form';
  import { LABELS, type ErrorAt } from './mistakes';
  import type { Variable } from './variables';

  interface Props {
    message: MessageKeys;
    of: 'rule' | 'branch';
    isDigest: boolean;
    variables: Variable[];
    errorAt: ErrorAt;
  }

  let { message = $bindable(), of, isDigest, variables, errorAt }: Props = $props();

  const INHERITED = 'As in the rule';
  const FILES = { unset: null, none: false, all: true, some: '' };
  type Files = keyof typeof FILES;

  let unfolded = $state(untrack(() => Boolean(message.title || message.html || message.attach)));
  const usual = $derived(isDigest ? 'A list of the items' : 'The last answer, or the title and link');
  const files = $derived.by((): Files => {
    if (typeof message.attach === 'string') return 'some';
    return message.attach ? 'all' : message.attach === false && of === 'branch' ? 'none' : 'unset';
  });

  $effect(() => {
    if (['title', 'html', 'attach'].some(errorAt)) unfolded = true;
  });
</script>

{#snippet template(key: 'text' | 'title' | 'html', placeholder = '')}
  <Labelled label={LABELS[key]} optional error={errorAt(key)}>
    {#snippet children(ties)}
      <CodeInput
        label={LABELS[key]}
        kind="template"
        {ties}
        {variables}
        itemList={isDigest && key !== 'title' ? ITEM_LISTS[key] : undefined}
        placeholder={of === 'branch' ? INHERITED : placeholder}
        bind:value={message[key]}
      />
    {/snippet}
  </Labelled>
{/snippet}

{@render template('text', usual)}
<details bind:open={unfolded}>
  <summary>Title, HTML and files</summary>
  <div class="stack">
    {@render template('title')}
    {@render template('html')}
    <Labelled label={LABELS.attach} error={errorAt('attach')}>
      {#snippet children(ties)}
        <div class="row">
          <select {...ties} bind:value={() => files, (chosen) => (message.attach = FILES[chosen])}>
            <option value="unset">{of === 'branch' ? INHERITED : 'None'}</option>
            {#if of === 'branch'}<option value="none">None</option>{/if}
            <option value="all">All of the item’s files</option>
            <option value="some">Those with a name or type</option>
          </select>
          {#if typeof message.attach === 'string'}
            <input aria-label="Name or type of the files" placeholder="*.pdf" spellcheck="false" bind:value={message.attach} />
          {/if}
        </div>
      {/snippet}
    </Labelled>
  </div>
</details>
{#if of === 'rule'}
  <Switch label="Wait for my approval" bind:checked={() => message.approve === true, (on) => (message.approve = on || null)} />
{:else}
  <Labelled label="Approval">
    {#snippet children(ties)}
      <select {...ties} bind:value={() => message.approve ?? null, (chosen) => (message.approve = chosen)}>
        <option value={null}>{INHERITED}</option>
        <option value={true}>Wait for my approval</option>
        <option value={false}>Send without asking</option>
      </select>
    {/snippet}
  </Labelled>
{/if}
