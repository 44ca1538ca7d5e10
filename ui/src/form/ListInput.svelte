<!-- A list of texts, one a line. Entries that lines cannot hold, such as a script, get a box each. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import ChooseButton from './ChooseButton.svelte';
  import type { Ties } from './Labelled.svelte';
  import { fitsLines } from './schema';

  interface Props {
    label: string;
    ties: Ties;
    placeholder: string;
    /** The first entry is a program, and the others are its arguments, whose spaces count. */
    isProgram: boolean;
    value: unknown;
  }

  let { label, ties, placeholder, isProgram, value = $bindable() }: Props = $props();

  const MOST_ROWS = 8;
  const entries = $derived([value ?? []].flat().map(String));
  const rowsOf = (text: string) => Math.min(MOST_ROWS, text.split('\n').length);

  let hasBoxes = $state(untrack(() => !fitsLines(value)));
  // What was typed is kept apart from the value, which has lost its blank lines.
  let typed = $state(untrack(() => entries.join('\n')));
  let list: HTMLElement;

  const set = (next: string[]) => (value = next.some((entry) => entry !== '') ? next : undefined);

  function type(text: string) {
    typed = text;
    const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '');
    set(isProgram ? lines : lines.map((line) => line.trim()));
  }

  function chooseProgram(path: string) {
    const next = [path, ...entries.slice(1)];
    typed = next.join('\n');
    set(next);
  }

  async function addBox() {
    hasBoxes = true;
    set([...entries, '']);
    await tick();
    [...list.querySelectorAll('textarea')].at(-1)?.focus();
  }
</script>

<div class="tight" bind:this={list}>
  <div class="row">
    {#if hasBoxes}
      <textarea
        {...ties}
        rows={rowsOf(entries[0] ?? '')}
        spellcheck="false"
        bind:value={() => entries[0] ?? '', (text) => set([text, ...entries.slice(1)])}></textarea>
    {:else}
      <textarea {...ties} rows={rowsOf(`${typed}\n`)} {placeholder} spellcheck="false" bind:value={() => typed, type}></textarea>
    {/if}
    {#if isProgram}<ChooseButton label="a program" kind="file" onchosen={chooseProgram} />{/if}
  </div>
  {#each hasBoxes ? entries.slice(1) : [] as entry, before (before)}
    {const name = $derived(isProgram ? `argument ${before + 1}` : `entry ${before + 2}`)}
    <div class="row">
      <textarea
        class="mono"
        aria-label="{label}: {name}"
        rows={rowsOf(entry)}
        spellcheck="false"
        bind:value={() => entry, (text) => set(entries.with(before + 1, text))}></textarea>
      <RemoveButton what={name} onclick={() => set(entries.toSpliced(before + 1, 1))} />
    </div>
  {/each}
  {#if isProgram && entries.length > 0}
    <div><button type="button" class="link" onclick={addBox}>Add an argument{hasBoxes ? '' : ' of several lines'}</button></div>
  {/if}
</div>

<style>
  .row {
    align-items: start;
  }
</style>
