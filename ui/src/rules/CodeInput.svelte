<!-- A template or an expression, with a list of what can be put into it. -->
<script lang="ts">
  import { tick } from 'svelte';
  import type { Ties } from '../form/Labelled.svelte';
  import type { Variable } from './variables';

  interface Props {
    label: string;
    ties: Partial<Ties> & { 'aria-label'?: string };
    kind: 'template' | 'expression';
    variables: Variable[];
    /** The loop over a digest's items, where one fits. */
    itemList?: string;
    placeholder?: string;
    value: string | null | undefined;
  }

  let { label, ties, kind, variables, itemList, placeholder, value = $bindable() }: Props = $props();

  const MOST_ROWS = 8;
  let area: HTMLTextAreaElement;
  let listing = $state(false);

  async function insert(text: string) {
    const [start, end] = [area.selectionStart, area.selectionEnd];
    value = area.value.slice(0, start) + text + area.value.slice(end);
    listing = false;
    await tick();
    area.focus();
    area.setSelectionRange(start + text.length, start + text.length);
  }
</script>

<div class="input row">
  <textarea
    {...ties}
    class="mono"
    rows={Math.min(MOST_ROWS, (value ?? '').split('\n').reduce((rows, line) => rows + 1 + Math.floor(line.length / 50), 0))}
    {placeholder}
    spellcheck="false"
    bind:this={area}
    bind:value={() => value ?? '', (typed) => (value = typed || null)}></textarea>
  <button type="button" class="button" aria-label="Insert into {label}" aria-expanded={listing} onclick={() => (listing = !listing)}>
    Insert
  </button>
</div>
{#if listing}
  <ul class="card small">
    {#if itemList}
      <li><button type="button" class="entry" onclick={() => insert(itemList)}><strong>The list of items</strong></button></li>
    {/if}
    {#each variables as { code, example } (code)}
      <li>
        <button type="button" class="entry row" onclick={() => insert(kind === 'template' ? `{{ ${code} }}` : code)}>
          <code class="clip">{code.replace(/ \| .*/, '')}</code> <span class="grow clip soft">{example}</span>
        </button>
      </li>
    {/each}
  </ul>
{/if}

<style>
  .input {
    align-items: start;
  }
  ul {
    max-height: 190px;
    padding: 3px;
    overflow-y: auto;
  }
  .entry {
    padding: 3px 8px;
  }
  code {
    flex: none;
    min-width: 80px;
    max-width: 60%;
  }
</style>
