<!-- Chooses some of the configured sources or destinations. -->
<script lang="ts">
  import { ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';

  let {
    label,
    kind,
    chosen = $bindable(),
  }: { label: string; kind: 'source' | 'destination'; chosen: string[] } = $props();

  const hub = useHub();
  const names = $derived(ofKind(hub.configuration, kind).map(({ name }) => name));
  /** Entries such as `tag:work`, which are edited in the file. */
  const fixed = $derived(chosen.filter((entry) => !names.includes(entry) && entry.startsWith('tag:')));
  const toggle = (name: string) =>
    (chosen = chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]);
</script>

<fieldset>
  <legend><strong>{label}</strong></legend>
  <div class="row wrap">
    {#each fixed as entry, index (index)}
      <label class="row"><input type="checkbox" checked disabled />{entry}</label>
    {/each}
    {#each names as name (name)}
      <label class="row">
        <input type="checkbox" checked={chosen.includes(name)} onchange={() => toggle(name)} />{name}
      </label>
    {/each}
    <button type="button" class="link" onclick={() => nav.open({ type: 'component', kind })}>New {kind}…</button>
  </div>
</fieldset>

<style>
  legend {
    padding: 0 0 3px;
  }
  div {
    gap: 6px;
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
  .link {
    margin-left: 4px;
  }
</style>
