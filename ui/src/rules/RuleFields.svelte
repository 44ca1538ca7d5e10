<!-- Every key of a rule. `data-key` marks the fields that the picture leads to. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Labelled from '../form/Labelled.svelte';
  import Switch from '../form/Switch.svelte';
  import type { Item, RuleDefinition } from '../generated/types';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import Branch from './Branch.svelte';
  import CodeInput from './CodeInput.svelte';
  import { addBranch, hasBranches, moved, removeBranch } from './form';
  import MessageFields from './MessageFields.svelte';
  import { LABELS, type ErrorAt } from './mistakes';
  import MoveButtons from './MoveButtons.svelte';
  import Picker from './Picker.svelte';
  import StepList from './StepList.svelte';
  import Timing from './Timing.svelte';
  import { answerVariables, itemVariables } from './variables';
  import When from './When.svelte';

  interface Props {
    form: RuleDefinition;
    /** A recent item, whose values the lists of variables show. */
    sample: Item | undefined;
    errorAt: ErrorAt;
    focus: (key: string) => void;
  }

  let { form = $bindable(), sample, errorAt, focus }: Props = $props();

  const ofItem = $derived(itemVariables(sample));
  const variables = $derived([...answerVariables(form), ...ofItem]);
  const isDigest = $derived(Boolean(form.digest));
  let unfolded = $state(untrack(() => Boolean(form.dedupe || form.stop || form.timezone)));

  $effect(() => {
    if (['dedupe', 'dedupe_group', 'timezone'].some(errorAt)) unfolded = true;
  });
</script>

<Labelled label={LABELS.name} error={errorAt('name')}>
  {#snippet children(ties)}
    <div class="row">
      <input {...ties} class="grow" autocomplete="off" bind:value={form.name} />
      <Switch label="Switched on" bind:checked={() => form.enabled !== false, (on) => (form.enabled = on ? null : false)} />
    </div>
  {/snippet}
</Labelled>
<div data-key="from"><Picker label={LABELS.from} kind="source" error={errorAt('from')} bind:chosen={form.from} /></div>
<div data-key="when"><When without="every item" variables={ofItem} error={errorAt('when')} bind:expression={form.when} /></div>
<div data-key="via"><StepList error={errorAt('via')} bind:via={form.via} /></div>

{#each form.then as branch, index (branch)}
  <Branch {index} isLast={index === form.then.length - 1} {isDigest} {variables} {errorAt} bind:branch={() => branch, (next) => (form.then[index] = next)}>
    <MoveButtons what="branch {index + 1}" {index} length={form.then.length} move={(to) => (form.then = moved(form.then, index, to))} />
    <RemoveButton what="branch {index + 1}" onclick={() => removeBranch(form, index)} />
  </Branch>
{:else}
  <div data-key="to"><Picker label={LABELS.to} kind="destination" error={errorAt('to')} bind:chosen={form.to} /></div>
{/each}
<p>
  <button type="button" class="link" onclick={() => focus(`then.${addBranch(form)}.when`)}>Add a branch</button>
  <span class="soft small">
    {hasBranches(form) ? 'An item takes the first branch that holds.' : 'to send some items elsewhere.'}
  </span>
</p>

<MessageFields of="rule" {isDigest} {variables} {errorAt} bind:message={form} />
<Timing {errorAt} bind:form />
<details bind:open={unfolded}>
  <summary>More settings</summary>
  <div class="stack">
    <Labelled label={LABELS.dedupe} optional error={errorAt('dedupe')} help="An item is skipped if an earlier one gave the same value.">
      {#snippet children(ties)}
        <CodeInput label={LABELS.dedupe} kind="template" {ties} variables={ofItem} placeholder={'{{ url }}'} bind:value={form.dedupe} />
      {/snippet}
    </Labelled>
    <Labelled label={LABELS.dedupe_group} optional error={errorAt('dedupe_group')} help="Rules with the same word here also skip what the others have taken.">
      {#snippet children(ties)}<input {...ties} autocomplete="off" bind:value={form.dedupe_group} />{/snippet}
    </Labelled>
    <Switch label="Keep its items from later rules" bind:checked={() => form.stop === true, (on) => (form.stop = on || null)} />
    <Labelled label={LABELS.timezone} optional error={errorAt('timezone')} help="For the digest and for dates. The system’s by default.">
      {#snippet children(ties)}<input {...ties} placeholder="Europe/Berlin" bind:value={form.timezone} />{/snippet}
    </Labelled>
  </div>
</details>
