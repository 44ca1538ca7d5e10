<!-- A saved secret is never shown, and only says where it is kept. A newly typed one is `{ new }`. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Ties } from './Labelled.svelte';
  import { isTable } from './schema';

  let { label, ties, value = $bindable() }: { label: string; ties?: Ties; value: unknown } = $props();

  const ORIGINS = {
    new: 'Typed here',
    keyring: 'A keyring entry',
    env: 'A variable',
    command: 'A command',
  };
  const HINTS = { keyring: 'The entry’s name', env: 'The variable’s name', command: 'Program and arguments, one per line' };
  type Origin = keyof typeof ORIGINS;

  const saved = untrack(() => (isTable(value) ? value : {}));
  const where = saved.keyring ? 'Kept in the keyring' : saved.hidden ? 'Kept in the configuration file' : '';
  let origin = $state<Origin>(saved.env ? 'env' : saved.command ? 'command' : 'new');
  let removed = $state(false);
  let revealed = $state(false);
  let reference = $state([saved.env ?? saved.command ?? []].flat().join('\n'));

  const kept = $derived(where !== '' && !removed);
  const typed = $derived(String((isTable(value) ? value.new : value) ?? ''));
  const type = (text: string) => (value = text !== '' ? { new: text } : kept ? saved : undefined);

  function refer(text: string) {
    reference = text;
    const lines = text.split('\n').filter((line) => line.trim() !== '');
    value = lines.length === 0 ? undefined : { [origin]: origin === 'command' ? lines : text.trim() };
  }

  function switchOrigin(next: Origin) {
    origin = next;
    if (next === 'new') type('');
    else refer([saved[next] ?? []].flat().join('\n'));
  }

  function remove() {
    removed = true;
    value = undefined;
  }
</script>

<div class="secret row wrap grow">
  {#if origin === 'new'}
    <input
      type={revealed ? 'text' : 'password'}
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      aria-label={ties ? undefined : label}
      placeholder={kept ? `${where}. Type to replace it.` : 'Goes to your keyring'}
      {...ties}
      bind:value={() => typed, type}
    />
    {#if typed !== ''}
      {const verb = $derived(revealed ? 'Hide' : 'Show')}
      <button type="button" class="button quiet" aria-label="{verb} {label}" onclick={() => (revealed = !revealed)}>
        {verb}
      </button>
    {:else if kept && ties && !ties['aria-required']}
      <button type="button" class="button quiet" aria-label="Clear {label}" onclick={remove}>Clear</button>
    {/if}
  {:else}
    <textarea
      rows={origin === 'command' ? reference.split('\n').length + 1 : 1}
      spellcheck="false"
      aria-label={ties ? undefined : label}
      placeholder={HINTS[origin]}
      {...ties}
      bind:value={() => reference, refer}></textarea>
  {/if}
  <select class="fit soft" aria-label="Where {label} comes from" bind:value={() => origin, switchOrigin}>
    {#each Object.entries(ORIGINS) as [name, words] (name)}<option value={name}>{words}</option>{/each}
  </select>
</div>

<style>
  .secret input,
  textarea {
    flex: 1 1 170px;
    width: 0;
    resize: none;
  }
</style>
