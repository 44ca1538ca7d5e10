<!-- A rule's form, beside the picture of its way and a preview. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import Conflict from '../form/Conflict.svelte';
  import FileMistake from '../form/FileMistake.svelte';
  import type { Configuration } from '../generated/types';
  import { ask, Refusal, toError } from '../lib/api';
  import { editPart, revisionFor, useHub } from '../lib/hub';
  import { debounced, Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { newRule, toForm, toRule } from './form';
  import { firstMistake, placeMistake } from './mistakes';
  import { previewOf } from './preview';
  import RuleFields from './RuleFields.svelte';
  import RulePreview from './RulePreview.svelte';
  import { sourcesOf } from './summary';
  import { wayOf } from './way';
  import WayPicture from './WayPicture.svelte';

  /** `from` has the sources that a new rule starts with. */
  let { name, from = [] }: { name?: string; from?: string[] } = $props();

  const RECENT_JOBS = 200;
  const hub = useHub();
  const task = new Task();
  const find = (configuration: Configuration) => configuration.rule_definitions.find((rule) => rule.name === name);
  const blank = untrack(() => newRule(from, sourcesOf(newRule(from, 0), hub.configuration.sources).length));

  let opened = $state.raw(untrack(() => find(hub.configuration)));
  let form = $state(untrack(() => toForm(opened ?? blank)));
  /** The rule that the last error is about. */
  let tried = $state.raw(blank);
  let removing = $state(false);
  let element: HTMLFormElement;

  const rule = $derived(toRule(form));
  const changed = $derived(JSON.stringify(rule) !== JSON.stringify(toRule(opened ?? blank)));
  const placed = $derived(task.error && placeMistake(task.error, tried));
  const errorAt = (key: string) => (placed?.key === key && rule === tried ? placed.text : undefined);

  const draft = debounced(() => rule);
  const previews = new Live(['items', 'configuration'], () => previewOf(draft.value, name, untrack(() => hub.configuration.sources)));
  const jobs = new Live(['jobs'], async () => (name ? ask({ type: 'jobs', query: { rule: name, limit: RECENT_JOBS } }) : []));
  const recent = $derived({ previews: previews.error ? undefined : previews.value, jobs: jobs.value ?? [] });

  async function focus(key: string) {
    await tick();
    const field = element.querySelector<HTMLElement>(`[data-key="${key}"] :is(input, select, textarea, button)`);
    const target = (key === placed?.key && element.querySelector<HTMLElement>('[aria-invalid=true]')) || field;
    target?.focus();
    target?.scrollIntoView({ block: 'center' });
  }

  async function save() {
    tried = rule;
    const others = hub.configuration.rule_definitions.map((each) => each.name).filter((each) => each !== opened?.name);
    const mistake = firstMistake(tried, others);
    if (mistake) throw new Refusal('invalid', mistake.text, mistake.key);
    const revision = await revisionFor(opened, find);
    const replaces = opened?.name ?? null;
    opened = find(await ask({ type: 'save_rule', revision, replaces, rule: { ...tried, name: replaces ?? tried.name } }));
    if (replaces !== null && replaces !== tried.name) await rename(replaces, tried.name);
    nav.say(`Saved “${tried.name}”`);
    nav.close();
  }

  /** A request of its own, which also moves the rule's history and the messages that wait. */
  async function rename(old: string, next: string) {
    await ask({ type: 'rename', kind: 'rule', old, new: next }).catch((thrown: unknown) => {
      throw new Refusal('invalid', `The rest is saved, but ${toError(thrown).message}`, 'name');
    });
  }

  function reload() {
    opened = find(hub.configuration);
    form = toForm(opened ?? blank);
  }

  function overwrite() {
    opened = find(hub.configuration);
    return save();
  }

  async function remove(name: string) {
    await editPart(opened, find, { type: 'remove_rule', name });
    nav.close();
  }

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    await task.run(save);
    if (task.error && placed?.key) await focus(placed.key);
  }
</script>

<Sheet title={name ?? 'Add a rule'} {changed} onclose={() => nav.close()}>
  <form class="rule-form stack" {onsubmit} bind:this={element}>
    <div class="columns">
      <div class="stack">
        {#key form}<RuleFields sample={previews.value?.[0]?.item} {errorAt} {focus} bind:form />{/key}
      </div>
      <div class="beside stack">
        <section class="way tight">
          <WayPicture way={wayOf(rule, opened, hub.configuration.sources, recent)} onchoose={focus} />
          {#if jobs.error}<p class="flaw small">What it has sent cannot be counted: {jobs.error.message}</p>
          {:else if recent.jobs.length === RECENT_JOBS}<p class="soft small">Counted over its last {RECENT_JOBS} steps and messages.</p>{/if}
        </section>
        <section class="tight">
          <h3>Preview</h3>
          <RulePreview {rule} previews={previews.value} error={previews.error} />
        </section>
      </div>
    </div>

    <div class="foot tight">
      {#if hub.configuration.error}<FileMistake brief />
      {:else if placed?.key === undefined}<Conflict {task} {reload} {overwrite} />{/if}
      <div class="row">
        {#if name}<button type="button" class="button quiet danger" onclick={() => (removing = true)}>Remove…</button>{/if}
        <span class="grow"></span>
        <button type="button" class="button" onclick={() => nav.close()}>Cancel</button>
        <button class="button primary" aria-disabled={task.busy}>Save</button>
      </div>
    </div>
  </form>
</Sheet>

{#if removing && name}
  <Confirm title="Remove “{name}”?" verb="Remove" run={() => remove(name)} onclose={() => (removing = false)}>
    <p>Messages that it already queued are still sent. Those that wait for your approval keep waiting.</p>
  </Confirm>
{/if}

<style>
  .columns {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 14px 22px;
  }

  @media (width < 860px) {
    .beside {
      display: contents;
    }
    .way {
      order: -1;
    }
  }

  @media (width >= 860px) {
    :global(dialog[open]:has(> .body > .rule-form)) {
      width: 980px;
    }
    .columns {
      grid-template-columns: minmax(0, 4fr) minmax(0, 3fr);
      align-items: start;
    }
    /* It stays in sight while the form scrolls. */
    .beside {
      position: sticky;
      top: 0;
      max-height: calc(100vh - 190px);
      overflow-y: auto;
    }
  }
</style>
