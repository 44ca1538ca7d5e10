<!-- A secret is never shown: a saved one says where it is kept, and a newly typed one is `{ new }`. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Ties } from './Labelled.svelte';
  import { isTable } from './schema';

  let { label, ties, value = $bindable() }: { label: string; ties?: Ties; value: unknown } = $props();

  const saved = untrack(() => value);

  function place(): string {
    if (!isTable(saved)) return '';
    if (saved.keyring) return 'Kept in the keyring';
    if (saved.env) return `Read from the variable ${String(saved.env)}`;
    if (saved.command) return `Read from the command ${[saved.command].flat().join(' ')}`;
    return saved.hidden ? 'Kept in the configuration file' : '';
  }

  const where = place();
  let removed = $state(false);
  const kept = $derived(where !== '' && !removed);

  const typed = () => String((isTable(value) ? value.new : value) ?? '');
  const type = (text: string) => (value = text !== '' ? { new: text } : kept ? saved : undefined);

  function remove() {
    removed = true;
    value = undefined;
  }
</script>

<div class="row grow">
  <input
    type="password"
    autocomplete="off"
    aria-label={ties ? undefined : label}
    placeholder={kept ? `${where}. Type to replace it.` : 'Goes to your keyring'}
    {...ties}
    bind:value={typed, type}
  />
  {#if kept && ties && !ties['aria-required']}
    <button type="button" class="button quiet" aria-label="Clear {label}" onclick={remove}>Clear</button>
  {/if}
</div>
