<script lang="ts">
  import { untrack } from 'svelte';
  import Conflict from '../form/Conflict.svelte';
  import Labelled from '../form/Labelled.svelte';
  import type { Configuration } from '../generated/types';
  import { ask, Refusal } from '../lib/api';
  import { editPart, revisionFor, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import FileOnly from '../parts/FileOnly.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { hasBranches, hasSeveralSteps, toForm, toRule } from './form';
  import Picker from './Picker.svelte';
  import RulePreview from './RulePreview.svelte';
  import { fileOnlySettings } from './summary';
  import When from './When.svelte';

  let { name }: { name?: string } = $props();

  const hub = useHub();
  const task = new Task();
  const find = (configuration: Configuration) => configuration.rule_definitions.find((rule) => rule.name === name);
  const steps = $derived(hub.configuration.destinations.filter((each) => each.answers));

  let opened = $state.raw(untrack(() => find(hub.configuration)));
  let form = $state(untrack(() => toForm(opened)));
  let removing = $state(false);

  const rule = $derived(toRule(form, opened));
  const hasTarget = $derived(rule.to.length > 0 || hasBranches(rule));

  async function save() {
    if (rule.name === '') throw new Refusal('invalid', 'Give the rule a name', 'name');
    if (rule.from.length === 0) throw new Refusal('invalid', 'Choose at least one source');
    if (!hasTarget) throw new Refusal('invalid', 'Choose at least one destination');
    await ask({ type: 'save_rule', revision: await revisionFor(opened, find), replaces: opened?.name ?? null, rule });
    nav.say(`Saved “${rule.name}”`);
    nav.close();
  }

  function reload() {
    opened = find(hub.configuration);
    form = toForm(opened);
  }

  function overwrite() {
    opened = find(hub.configuration);
    return save();
  }

  async function remove(name: string) {
    await editPart(opened, find, { type: 'remove_rule', name });
    nav.close();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(save);
  }

  const wrong = (key: string) => task.error?.key === key;
</script>

<Sheet title={name ?? 'Add a rule'} onclose={() => nav.close()}>
  <form class="stack" {onsubmit}>
    <Labelled label="Name" invalid={wrong('name')}>
      {#snippet children(ties)}<input {...ties} autocomplete="off" bind:value={form.name} />{/snippet}
    </Labelled>
    <Picker label="From" kind="source" bind:chosen={form.from} />
    {#key form}<When bind:expression={form.when} />{/key}
    {#if !hasBranches(rule)}<Picker label="To" kind="destination" bind:chosen={form.to} />{/if}
    <FileOnly settings={fileOnlySettings(rule, hub.configuration.sources)} />
    <Labelled
      label="Message"
      optional
      invalid={wrong('text')}
      help={hasBranches(rule) ? 'For the branches that have none of their own.' : undefined}
    >
      {#snippet children(ties)}
        <textarea
          {...ties}
          class="mono"
          rows="2"
          placeholder={'{{ title }} {{ url }}'}
          spellcheck="false"
          bind:value={form.text}></textarea>
      {/snippet}
    </Labelled>
    <details open={untrack(() => Boolean(rule.via.length === 1 || form.digest || form.timezone))}>
      <summary>More settings</summary>
      <div class="stack">
        {#if !hasSeveralSteps(rule)}
          <Labelled
            label="Run first"
            optional
            help={'A command or a language model. Its output is {{ result }} in the message.'}
          >
            {#snippet children(ties)}
              <select {...ties} bind:value={form.step}>
                <option value="">Nothing</option>
                {#each steps as step (step.name)}<option>{step.name}</option>{/each}
              </select>
            {/snippet}
          </Labelled>
        {/if}
        <Labelled
          label="Digest"
          optional
          invalid={wrong('digest')}
          help="A cron schedule. Matches are gathered into one message, where they are “items”."
        >
          {#snippet children(ties)}<input
              {...ties}
              class="mono"
              placeholder="0 8 * * *"
              bind:value={form.digest}
            />{/snippet}
        </Labelled>
        <Labelled
          label="Time zone"
          optional
          invalid={wrong('timezone')}
          help="For the digest and for dates. The system’s by default."
        >
          {#snippet children(ties)}<input {...ties} placeholder="Europe/Berlin" bind:value={form.timezone} />{/snippet}
        </Labelled>
      </div>
    </details>

    <section class="tight">
      <h3>Preview</h3>
      {#if rule.from.length > 0 && hasTarget}<RulePreview {rule} savedName={opened?.name} />
      {:else}<p class="soft">Choose a source and a destination to try the rule on recent items.</p>{/if}
    </section>

    <div class="foot tight">
      <Conflict {task} {reload} {overwrite} />
      <div class="row">
        {#if name}<button type="button" class="button quiet danger" onclick={() => (removing = true)}>
            Remove…
          </button>{/if}
        <span class="grow"></span>
        <button type="button" class="button" onclick={() => nav.close()}>Cancel</button>
        <button class="button primary" aria-disabled={task.busy}>Save</button>
      </div>
    </div>
  </form>
</Sheet>

{#if removing && name}
  <Confirm title="Remove “{name}”?" verb="Remove" run={() => remove(name)} onclose={() => (removing = false)}>
    <p>Messages that it already queued are still sent. Those that wait for <code>waybill approve</code> keep waiting.</p>
  </Confirm>
{/if}
