<!-- Chooses any number of options. A long list scrolls, and gets a search and "Select all". -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { number } from '../lib/format';
  import { matches, withChosen, type Option } from './choices';

  interface Props {
    label: string;
    options: Option[];
    chosen: string[];
    help?: string;
    error?: string;
    /** Follows the options, such as a button that makes a new one. */
    children?: Snippet;
  }

  let { label, options, chosen = $bindable(), help, error, children }: Props = $props();

  const LONGEST_SHORT_LIST = 8;
  const id = $props.id();
  const chosenAtFirst = untrack(() => new Set(chosen));
  let search = $state('');

  // A chosen value that is no option stays in sight, so that it can be taken out.
  const all = $derived.by((): Option[] => {
    const strays = [...new Set([...chosenAtFirst, ...chosen])].filter((value) => !options.some((each) => each.value === value));
    return [...options, ...strays.map((value) => ({ value }))];
  });
  const isLong = $derived(all.length > LONGEST_SHORT_LIST);
  const shown = $derived.by(() => {
    if (!isLong) return all;
    const found = all.filter((each) => matches(search, [each.label ?? each.value, each.note]));
    return found.toSorted((a, b) => Number(chosenAtFirst.has(b.value)) - Number(chosenAtFirst.has(a.value)));
  });
  const hasAll = $derived(shown.length > 0 && shown.every(({ value }) => chosen.includes(value)));

  function set(some: Option[], on: boolean) {
    chosen = withChosen(chosen, some.map(({ value }) => value), on);
  }
</script>

<fieldset aria-describedby={help || error ? id : undefined}>
  <legend><strong>{label}</strong></legend>
  <div class="tight">
    {#if isLong}
      <div class="row">
        <input
          type="search"
          class="grow"
          aria-label="Search {label}"
          placeholder="Search"
          bind:value={search}
          onkeydown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
        <span class="soft small" role="status">{number(chosen.length)} chosen</span>
        <button type="button" class="button" onclick={() => set(shown, !hasAll)}>
          {hasAll ? 'Clear' : 'Select'} all {number(shown.length)}
        </button>
      </div>
    {/if}
    <div class={['options row wrap', { long: isLong }]}>
      {#each shown as option (option.value)}
        <label class="row">
          <input
            type="checkbox"
            aria-invalid={error !== undefined}
            bind:checked={() => chosen.includes(option.value), (on) => set([option], on)}
          />{option.label ?? option.value}
          {#if option.note}<span class="soft small">{option.note}</span>{/if}
        </label>
      {:else}
        {#if isLong}<p class="soft">Nothing matches.</p>{/if}
      {/each}
      {#if !isLong}{@render children?.()}{/if}
    </div>
    {#if isLong && children}<div>{@render children()}</div>{/if}
    {#if error}<p {id} class="flaw small" role="alert">{error}</p>
    {:else if help}<p {id} class="soft small">{help}</p>{/if}
  </div>
</fieldset>

<style>
  legend {
    padding: 0 0 3px;
  }
  .options {
    gap: 6px;
  }
  .long {
    max-height: 152px;
    padding: 6px;
    overflow-y: auto;
    border-radius: 8px;
    background: var(--sunk);
  }
  label {
    gap: 6px;
    padding: 3px 10px 3px 7px;
    border: 1px solid var(--line);
    border-radius: 7px;
    background: var(--card);
  }
  label:has(:checked) {
    border-color: var(--accent);
  }
</style>
