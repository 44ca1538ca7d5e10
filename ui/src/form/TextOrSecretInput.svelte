<!-- A text that is shown and kept in the file, or else a secret. -->
<script lang="ts">
  import type { Ties } from './Labelled.svelte';
  import { isTable } from './schema';
  import SecretInput from './SecretInput.svelte';
  import { BLANK } from './secrets';

  let { label, ties, value = $bindable() }: { label: string; ties?: Ties; value: unknown } = $props();

  const isSecret = $derived(isTable(value));
  const offer = $derived(isSecret ? 'Make it a text' : 'Make it a secret');
  const text = $derived(String(value ?? ''));
  // An input would lose its line breaks, and a list's entries would run together.
  const isForFile = $derived(Array.isArray(value) || (!isSecret && text.includes('\n')));

  function switchKind() {
    if (isTable(value)) value = value.new || undefined;
    else value = { new: text };
  }
</script>

<div class="row grow">
  {#if isSecret}
    <SecretInput {label} {ties} bind:value={() => value, (secret) => (value = secret ?? BLANK)} />
  {:else}
    <input
      class="grow"
      aria-label={ties ? undefined : label}
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      readonly={isForFile}
      title={isForFile ? 'Edit this one in the configuration file' : undefined}
      {...ties}
      bind:value={() => (isForFile ? JSON.stringify(value) : text), (typed) => (value = typed || undefined)}
    />
  {/if}
  {#if !isForFile}
    <button type="button" class="button quiet" aria-label="{offer}: {label}" onclick={switchKind}>
      {offer}
    </button>
  {/if}
</div>
