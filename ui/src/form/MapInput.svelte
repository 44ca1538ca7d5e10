<!-- Rows of a name and a value, such as headers. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import type { Ties } from './Labelled.svelte';
  import { rowFlaw, toRows, toTable, type Row } from './rows';
  import { isTable } from './schema';
  import SecretInput from './SecretInput.svelte';
  import TextOrSecretInput from './TextOrSecretInput.svelte';

  interface Props {
    ties: Ties;
    label: string;
    values: 'text' | 'secret' | 'text-or-secret';
    /** Whether several rows may have one name. */
    mayRepeat?: boolean;
    /** The name of the row that the last error named. */
    wrong?: string;
    value: unknown;
  }

  let { ties, label, values, mayRepeat, wrong, value = $bindable() }: Props = $props();

  const rows = $state(untrack(() => toRows(value)));
  let list: HTMLElement;

  function change(row: Row, changes: Partial<Row>) {
    Object.assign(row, changes);
    value = toTable($state.snapshot(rows));
  }

  async function add() {
    rows.push({ name: '', content: undefined });
    await tick();
    [...list.querySelectorAll<HTMLElement>('.name')].at(-1)?.focus();
  }

  function remove(index: number) {
    rows.splice(index, 1);
    value = toTable($state.snapshot(rows));
    document.getElementById(ties.id)?.focus();
  }
</script>

<div class="tight" bind:this={list}>
  {#each rows as row, index (row)}
    {const flaw = $derived(rowFlaw(row, rows, mayRepeat))}
    {const content = () => row.content}
    {const setContent = (content: unknown) => change(row, { content })}
    <div class="row wrap">
      <input
        class="name"
        aria-label="{label}: name"
        aria-invalid={flaw !== '' || (wrong !== undefined && wrong.split('.')[0] === row.name.trim())}
        placeholder="Name"
        spellcheck="false"
        bind:value={() => row.name, (name) => change(row, { name })}
        {@attach (input) => input.setCustomValidity(flaw)}
      />
      <div class={['content row', { wide: values === 'text-or-secret' && isTable(row.content) }]}>
        {#if values === 'secret'}<SecretInput label="{label}: value" bind:value={content, setContent} />
        {:else if values === 'text-or-secret'}<TextOrSecretInput label="{label}: value" bind:value={content, setContent} />
        {:else}
          <input aria-label="{label}: value" placeholder="Value" spellcheck="false" bind:value={content, setContent} />
        {/if}
        <RemoveButton what={row.name || 'this row'} onclick={() => remove(index)} />
      </div>
    </div>
    {#if flaw}<p class="flaw small" role="status">{flaw}</p>{/if}
  {/each}
  <div>
    <button id={ties.id} type="button" class="link" onclick={add}>Add to {label}</button>
  </div>
</div>

<style>
  .row > input.name {
    flex: 1 1 120px;
    width: 0;
  }
  .content {
    flex: 3 1 400px;
    min-width: 0;
  }
  .wide {
    flex-basis: 100%;
  }
  .row {
    align-items: start;
  }
</style>
