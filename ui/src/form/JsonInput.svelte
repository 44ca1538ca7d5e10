<!-- A JSON value as text, with an input of its own for each secret in it. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { readJson } from './json';
  import type { Ties } from './Labelled.svelte';
  import SecretInput from './SecretInput.svelte';
  import { BLANK, mapJsonSecrets } from './secrets';

  let { label, ties, value = $bindable() }: { label: string; ties: Ties; value: unknown } = $props();

  const shown = untrack(() => (value === undefined ? '' : JSON.stringify(value, null, 2)));
  let text = $state(shown);
  /** Newly typed secrets by their dotted keys, which the text never shows. */
  let typed = $state.raw<Record<string, unknown>>({});

  const reading = $derived(readJson(text, shown));
  const orBlank = (secret: unknown) => (secret === '' ? BLANK : secret);
  const secrets = $derived.by(() => {
    const found: [string, unknown][] = [];
    if ('value' in reading) mapJsonSecrets(reading.value, (secret, key) => found.push([key, orBlank(secret)]));
    return found;
  });

  // A text that cannot be read goes as it is, so that saving it fails and does not keep an older value.
  function commit() {
    value = 'value' in reading ? mapJsonSecrets(reading.value, (secret, key) => typed[key] ?? orBlank(secret)) : text;
  }

  function type(next: string) {
    text = next;
    commit();
  }

  function typeSecret(key: string, secret: unknown) {
    typed = { ...typed, [key]: secret };
    commit();
  }
</script>

<textarea {...ties} rows={Math.min(14, text.split('\n').length + 1)} spellcheck="false" bind:value={() => text, type}
></textarea>
{#if 'flaw' in reading}
  <p class="small" role="status">{reading.flaw}</p>
{:else if reading.value !== undefined && secrets.length === 0}
  <p class="soft small">For a secret, write <code>{'{ "secret": "" }'}</code> in its place.</p>
{/if}
{#each secrets as [key, secret] (key)}
  <div class="row">
    <span>{key}</span>
    <SecretInput label="{label}: {key}" bind:value={() => typed[key] ?? secret, (next) => typeSecret(key, next)} />
  </div>
{/each}
