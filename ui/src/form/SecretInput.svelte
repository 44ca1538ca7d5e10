<!-- A saved secret is never shown, and only says where it is kept. A newly typed one is `{ new }`. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import type { Ties } from './Labelled.svelte';
  import { isTable, type KnownSecret } from './schema';
  import { randomSecret } from './secrets';

  interface Props {
    label: string;
    ties?: Ties;
    /** No service hands this secret out, so Waybill can make it up. */
    mayBeRandom?: boolean;
    /** The secrets of others that it may share. */
    known?: KnownSecret[];
    value: unknown;
  }

  let { label, ties, mayBeRandom = false, known = [], value = $bindable() }: Props = $props();

  const ORIGINS = { new: 'Typed here', keyring: 'A keyring entry', env: 'A variable', command: 'A command' };
  const HINTS = { keyring: 'The entry’s name', env: 'The variable’s name', command: 'Program and arguments, one per line' };
  type Origin = keyof typeof ORIGINS;

  const saved = untrack(() => (isTable(value) ? value : {}));
  const where = saved.keyring ? 'Kept in the keyring' : saved.hidden ? 'Kept in the configuration file' : '';
  const ownerOf = (secret: unknown) => known.find((each) => JSON.stringify(each.secret) === JSON.stringify(secret))?.owner;
  let origin = $state<Origin>(saved.env ? 'env' : saved.command ? 'command' : 'new');
  let removed = $state(false);
  let revealed = $state(false);
  let reference = $state([saved.env ?? saved.command ?? []].flat().join('\n'));
  let row: HTMLElement;

  const kept = $derived(where !== '' && !removed);
  const typed = $derived(String((isTable(value) ? value.new : value) ?? ''));
  /** Whose secret it shares. Typing gives it one of its own. */
  const owner = $derived(origin === 'new' ? ownerOf(value) : undefined);
  const placeholder = $derived.by(() => {
    if (owner !== undefined) return `Shared with ${owner}. Type to replace it.`;
    return kept ? `${where}. Type to replace it.` : 'Goes to your keyring';
  });

  // A secret of several lines has another element than one of a single line, so the focus is moved over.
  async function type(text: string) {
    const changesElement = text.includes('\n') !== typed.includes('\n');
    value = text !== '' ? { new: text } : kept ? saved : undefined;
    await tick();
    if (changesElement) row.querySelector<HTMLElement>('input, textarea')?.focus();
  }

  /** A password field would drop the line breaks of a private key. */
  function onpaste(event: ClipboardEvent) {
    const pasted = event.clipboardData?.getData('text/plain') ?? '';
    if (!pasted.trim().includes('\n')) return;
    event.preventDefault();
    void type(pasted);
  }

  function refer(text: string) {
    reference = text;
    const lines = text.split('\n').filter((line) => line.trim() !== '');
    value = lines.length === 0 ? undefined : { [origin]: origin === 'command' ? lines : text.trim() };
  }

  function switchOrigin(next: string) {
    const shared = known.find((each) => `same:${each.owner}` === next);
    origin = shared ? 'new' : (next as Origin);
    if (shared) value = shared.secret;
    else if (origin === 'new') value = kept && ownerOf(saved) === undefined ? saved : undefined;
    else refer([saved[origin] ?? []].flat().join('\n'));
  }

  /** It is shown and selected, since the person must copy it to the sender. */
  async function makeUp() {
    [value, revealed] = [{ new: randomSecret() }, true];
    await tick();
    row.querySelector('input')?.focus();
    row.querySelector('input')?.select();
  }

  function remove() {
    removed = true;
    value = undefined;
  }
</script>

<div class="secret row wrap grow" bind:this={row}>
  {#if origin === 'new'}
    {#if typed.includes('\n')}
      <textarea
        class={{ masked: !revealed }}
        rows="4"
        spellcheck="false"
        aria-label={ties ? undefined : label}
        {...ties}
        bind:value={() => typed, type}></textarea>
    {:else}
      <input
        type={revealed ? 'text' : 'password'}
        autocomplete="off"
        autocapitalize="off"
        spellcheck="false"
        aria-label={ties ? undefined : label}
        {placeholder}
        {...ties}
        {onpaste}
        bind:value={() => typed, type}
      />
    {/if}
    {#if typed !== ''}
      {const verb = $derived(revealed ? 'Hide' : 'Show')}
      <button type="button" class="button quiet" aria-label="{verb} {label}" onclick={() => (revealed = !revealed)}>
        {verb}
      </button>
    {:else if kept && ties && !ties['aria-required']}
      <button type="button" class="button quiet" aria-label="Clear {label}" onclick={remove}>Clear</button>
    {:else if mayBeRandom}
      <button type="button" class="button quiet" aria-label="Generate {label}" onclick={makeUp}>Generate</button>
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
  <select
    class="fit soft"
    aria-label="Where {label} comes from"
    bind:value={() => (owner === undefined ? origin : `same:${owner}`), switchOrigin}
  >
    {#each Object.entries(ORIGINS) as [name, words] (name)}<option value={name}>{words}</option>{/each}
    {#each known as each (each.owner)}<option value="same:{each.owner}">Same as {each.owner}</option>{/each}
  </select>
</div>

<style>
  .secret {
    align-items: start;
  }
  .secret input,
  textarea {
    flex: 1 1 110px;
    width: 0;
    resize: none;
  }
  .masked {
    -webkit-text-security: disc;
  }
</style>
