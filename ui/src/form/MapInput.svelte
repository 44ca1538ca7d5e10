<script lang="ts">
  import { untrack } from 'svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import { isTable } from './schema';
  import SecretInput from './SecretInput.svelte';
  import TextOrSecretInput from './TextOrSecretInput.svelte';

  interface Props {
    id: string;
    label: string;
    values: 'text' | 'secret' | 'text-or-secret';
    value: unknown;
  }

  let { id, label, values, value = $bindable() }: Props = $props();

  const rows = $state(
    untrack(() => Object.entries(isTable(value) ? value : {}).map(([name, content]) => ({ name, content }))),
  );

  function commit() {
    const named = rows.filter(({ name }) => name.trim() !== '');
    value =
      named.length > 0 ? Object.fromEntries(named.map(({ name, content }) => [name.trim(), content ?? ''])) : undefined;
  }

  function remove(index: number) {
    rows.splice(index, 1);
    commit();
  }
</script>

<div class="tight" oninput={commit}>
  {#each rows as row, index (row)}
    <div class="row">
      <input class="grow" aria-label="{label}: name" placeholder="Name" spellcheck="false" bind:value={row.name} />
      {#if values === 'secret'}<SecretInput label="{label}: value" bind:value={row.content} />
      {:else if values === 'text-or-secret'}<TextOrSecretInput
          label="{label}: value"
          bind:value={() => row.content, (content) => ((row.content = content), commit())}
        />
      {:else}<input
          class="grow"
          aria-label="{label}: value"
          placeholder="Value"
          spellcheck="false"
          bind:value={row.content}
        />{/if}
      <RemoveButton what={row.name || 'this row'} onclick={() => remove(index)} />
    </div>
  {/each}
  <div>
    <button
      {id}
      type="button"
      class="link"
      aria-label="Add to {label}"
      onclick={() => rows.push({ name: '', content: undefined })}
    >
      Add
    </button>
  </div>
</div>
