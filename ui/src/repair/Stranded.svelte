<!-- The work of a source or destination that is off or was removed: bring it back, or dismiss the work. -->
<script lang="ts">
  import type { ComponentRef, Configured } from '../generated/types';
  import { ask } from '../lib/api';
  import { configured, editPart, ofKind, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import Unfinished from './Unfinished.svelte';

  let { component }: { component: ComponentRef } = $props();

  const hub = useHub();
  const task = new Task();
  const { kind, name } = $derived(component);
  const saved = $derived(configured(hub.configuration, component));
  const others = $derived(ofKind(hub.configuration, kind));
  let heir = $state('');

  function switchOn(off: Configured) {
    const settings = Object.fromEntries(Object.entries(off.settings).filter(([key]) => key !== 'enabled'));
    const draft = { type: off.type, settings };
    return editPart(off, (now) => configured(now, component), { type: 'set_component', component, draft });
  }
</script>

{#if saved}
  <div><Button class="primary" {task} run={() => switchOn(saved)}>Enable {name}</Button></div>
{:else}
  <div>
    <button class="button" onclick={() => nav.open({ type: 'component', kind })}>Add a {kind} named {name}…</button>
  </div>
  {#if kind === 'destination' && others.length > 0}
    <div class="row wrap">
      <label class="row">
        It is now called
        <select class="fit" aria-label="It is now called" bind:value={heir}>
          <option value="">Choose…</option>
          {#each others as other (other.name)}<option>{other.name}</option>{/each}
        </select>
      </label>
      {#if heir}
        <Button {task} run={() => ask({ type: 'rename', kind, old: name, new: heir })}>Move its messages and history</Button>
      {/if}
    </div>
  {/if}
{/if}
<Failure error={task.error} />
<Unfinished {component} />
