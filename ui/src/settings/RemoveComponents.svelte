<!-- Names all that uses some sources or destinations, and removes them together with the changes that this needs. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Labelled from '../form/Labelled.svelte';
  import { place } from '../form/errors';
  import type { ComponentKind } from '../generated/types';
  import { ask } from '../lib/api';
  import { count } from '../lib/format';
  import { ofKind, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { usesOf } from './removal';

  interface Props {
    kind: ComponentKind;
    names: string[];
    onremoved: () => void;
    onclose: () => void;
  }

  let { kind, names: given, onremoved, onclose }: Props = $props();

  const hub = useHub();
  const task = new Task();
  const names = untrack(() => given);
  const subject = $derived(names.length === 1 ? names.join() : count(names.length, kind));
  let replacement = $state('');
  /** About secrets that could not be taken out of the keyring. */
  let remarks = $state<string[]>([]);

  const uses = $derived(usesOf(hub.configuration, kind, names, replacement || undefined));
  const rules = $derived(hub.configuration.rule_definitions);
  const isStep = $derived(kind === 'destination' && rules.some(({ via }) => via.some((step) => names.includes(step))));
  const others = $derived(ofKind(hub.configuration, kind).filter((each) => !names.includes(each.name) && (each.answers || !isStep)));
  const unfinished = $derived(hub.status.components.some((each) => each.kind === kind && names.includes(each.name) && each.unfinished > 0));
  const lostRules = $derived(uses.filter(({ edit }) => edit.type === 'remove_rule').length);
  const error = $derived(
    task.error && { ...task.error, message: place(task.error, { table: '', fields: [], rules: rules.map(({ name }) => name) }).text },
  );

  function finish() {
    nav.say(`Removed ${subject}`);
    onremoved();
  }

  async function remove() {
    const removals = names.map((name) => ({ type: 'remove_component', component: { kind, name } }) as const);
    const edits = [...uses.map(({ edit }) => edit), ...removals];
    remarks = await ask({ type: 'edit_file', revision: hub.configuration.revision, edits });
    if (remarks.length === 0) finish();
  }
</script>

<Sheet title="Remove {subject}?" narrow changed={false} onclose={remarks.length > 0 ? finish : onclose}>
  {#if remarks.length > 0}
    <Callout tone="warn"><p><strong>Removed {subject}.</strong> {remarks.join('\n')}</p></Callout>
    <div><button type="button" class="button" onclick={finish}>Done</button></div>
  {:else}
    <div class="stack">
      <p>
        The history stays. Secrets that nothing else uses are taken out of the keyring.
        {#if unfinished}There is still unfinished work, which will then need you.{/if}
      </p>
      {#if uses.length > 0}
        <ul class="card list">
          {#each uses as { what, outcome, rule } (what)}
            <li class="row">
              <p class="grow"><strong>{what}</strong> {outcome}.</p>
              {#if rule}
                <button type="button" class="link" aria-label="Edit {rule}" onclick={() => nav.open({ type: 'rule', name: rule })}>
                  Edit…
                </button>
              {/if}
            </li>
          {/each}
        </ul>
        {#if others.length > 0}
          <Labelled label="Use instead">
            {#snippet children(ties)}
              <select {...ties} bind:value={replacement}>
                <option value="">Nothing</option>
                {#each others as { name } (name)}<option>{name}</option>{/each}
              </select>
            {/snippet}
          </Labelled>
        {/if}
      {/if}
      <div class="foot tight">
        <Failure {error} />
        <div class="row">
          <span class="grow"></span>
          <button type="button" class="button" onclick={onclose}>Cancel</button>
          <Button class="danger" {task} run={remove}>{lostRules > 0 ? `Remove, with ${count(lostRules, 'rule')}` : 'Remove'}</Button>
        </div>
      </div>
    </div>
  {/if}
</Sheet>
