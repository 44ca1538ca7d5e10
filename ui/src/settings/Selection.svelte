<!-- What can be done to the chosen sources or destinations. -->
<script lang="ts">
  import { place } from '../form/errors';
  import Labelled from '../form/Labelled.svelte';
  import type { Configured, FileEdit } from '../generated/types';
  import { ask, Refusal } from '../lib/api';
  import { count } from '../lib/format';
  import { listOf, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import { withChosen } from '../parts/choices';
  import Failure from '../parts/Failure.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { allTags, newRuleFrom, setEach } from './list';

  let { kind, chosen, onremove }: { kind: 'source' | 'destination'; chosen: Configured[]; onremove: () => void } = $props();

  const hub = useHub();
  const task = new Task();
  let tagging = $state(false);
  let typed = $state('');

  const subject = $derived(count(chosen.length, kind));
  const isAllOff = $derived(chosen.every(({ settings }) => settings.enabled === false));
  const error = $derived.by(() => {
    const rules = hub.configuration.rule_definitions.map(({ name }) => name);
    return task.error && { ...task.error, message: place(task.error, { table: '', fields: [], rules }).text };
  });

  async function apply(edits: FileEdit[], remark: string) {
    await ask({ type: 'edit_file', revision: hub.configuration.revision, edits });
    nav.say(remark);
  }

  function switchAll(on: boolean) {
    const others = chosen.filter(({ settings }) => (settings.enabled !== false) !== on);
    return apply(setEach(kind, others, 'enabled', () => (on ? undefined : false)), `Switched ${on ? 'on' : 'off'} ${subject}`);
  }

  async function setTag(tag: string, on: boolean) {
    if (!/^\S+$/.test(tag)) throw new Refusal('invalid', 'A tag is one word');
    const tagsOf = (source: Configured) => {
      const tags = withChosen(listOf(source, 'tags'), [tag], on);
      return tags.length > 0 ? tags : undefined;
    };
    await apply(setEach(kind, chosen, 'tags', tagsOf), on ? `Tagged ${subject} ${tag}` : `Took ${tag} off ${subject}`);
    [tagging, typed] = [false, ''];
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(() => setTag(typed.trim(), true));
  }
</script>

<div class="row wrap" role="group" aria-label="With the chosen {kind}s">
  {#if kind === 'source'}
    <button class="button" onclick={() => nav.open(newRuleFrom(chosen.map(({ name }) => name)))}>New rule…</button>
    <button class="button" onclick={() => (tagging = true)}>Tags…</button>
  {/if}
  <Button {task} run={() => switchAll(isAllOff)}>Switch {isAllOff ? 'on' : 'off'}</Button>
  {#if !isAllOff && chosen.some(({ settings }) => settings.enabled === false)}
    <Button {task} run={() => switchAll(true)}>Switch on</Button>
  {/if}
  <button class="button danger" onclick={onremove}>Remove…</button>
</div>
{#if !tagging}<Failure {error} />{/if}

{#if tagging}
  <Sheet title="Tags of {subject}" narrow changed={false} onclose={() => (tagging = false)}>
    <form {onsubmit}>
      <Labelled label="Tag" help="A rule can read every source that has it.">
        {#snippet children(ties)}
          <div class="row">
            <input {...ties} autocomplete="off" spellcheck="false" bind:value={typed} />
            <button class="button primary" aria-disabled={task.busy}>Add</button>
          </div>
        {/snippet}
      </Labelled>
    </form>
    <div class="row wrap">
      {#each allTags(chosen) as tag (tag)}<Button {task} run={() => setTag(tag, false)}>Take off {tag}</Button>{/each}
    </div>
    <Failure {error} />
  </Sheet>
{/if}
