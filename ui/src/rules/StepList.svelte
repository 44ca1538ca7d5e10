<script lang="ts">
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import { moved } from './form';
  import MoveButtons from './MoveButtons.svelte';

  let { via = $bindable(), error }: { via: string[]; error?: string } = $props();

  const hub = useHub();
  const unused = $derived(hub.configuration.destinations.filter(({ name, answers }) => answers && !via.includes(name)));

  const onadded = (name: string) => (via = [...via, name]);
</script>

<fieldset class="tight" aria-label="Steps">
  <p><strong>Steps</strong> <span class="soft small">optional</span></p>
  {#if via.length > 0}
    <ol class="card list">
      {#each via as step, index (step)}
        <li class="row">
          <span class="grow">{index + 1}. {step}</span>
          <MoveButtons what={step} {index} length={via.length} move={(to) => (via = moved(via, index, to))} />
          <RemoveButton what="the step {step}" onclick={() => (via = via.toSpliced(index, 1))} />
        </li>
      {/each}
    </ol>
  {/if}
  <div class="row wrap">
    {#each unused as { name } (name)}
      <button type="button" class="button" onclick={() => (via = [...via, name])}>Run {name}</button>
    {/each}
    <button type="button" class="link" onclick={() => nav.open({ type: 'component', kind: 'destination', onadded })}>New step…</button>
  </div>
  {#if error}<p class="flaw small" role="alert">{error}</p>{/if}
  <p class="soft small">A command, language model or HTTP request that runs first. The message and the branches can use its answer.</p>
</fieldset>

<style>
  .list > li {
    padding: 2px 4px 2px 12px;
  }
</style>
