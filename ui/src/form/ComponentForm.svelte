<!-- The settings of one source or destination, drawn from its type's schema. -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import type { CatalogPreset, Checked, ComponentKind, Configured } from '../generated/types';
  import { ask, toError } from '../lib/api';
  import { freeName } from '../lib/format';
  import { configured, ofKind, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import CheckResult from './CheckResult.svelte';
  import { place } from './errors';
  import Fields from './Fields.svelte';
  import { checkInputs, focusMistake } from './focus';
  import Labelled from './Labelled.svelte';
  import PresetSelect from './PresetSelect.svelte';
  import SaveFailure from './SaveFailure.svelte';
  import { checkName, checkValues, NAME, saveComponent } from './saving';
  import { fieldsOf, type Schema, type Values } from './schema';
  import { withKnownSecrets, withPlainSecrets, withPreset } from './secrets';

  interface Props {
    kind: ComponentKind;
    type: string;
    saved?: Configured;
    /** Part of a longer flow, which has its own access check. */
    inline?: boolean;
    onsaved: (name: string, settings: Values, remarks: string[]) => void;
    oncancel: () => void;
    /** Hears whether it holds anything that is not saved. */
    onchanged?: (changed: boolean) => void;
    actions?: Snippet;
    /** Follows the fields. */
    children?: Snippet;
  }

  let { kind, type, saved, inline = false, onsaved, oncancel, onchanged, actions, children: extra }: Props = $props();

  const hub = useHub();
  const task = new Task();
  const taken = $derived([...hub.configuration.sources, ...hub.configuration.destinations].map((each) => each.name));
  const entry = $derived(ofKind(hub.catalog, kind).find((each) => each.type === type));
  const inFile = $derived(saved && configured(hub.configuration, { kind, name: saved.name }));
  // A saved allowlist has an editor of its own, which says what a removal drops.
  const own = $derived(fieldsOf((entry?.schema ?? {}) as Schema).filter(({ key }) => !saved || key !== 'allow'));
  const others = $derived([...hub.configuration.sources, ...hub.configuration.destinations].filter((each) => each !== inFile));
  const fields = $derived(withKnownSecrets(own, type, others));

  const firstName = untrack(() => saved?.name ?? freeName(type, taken));
  let opened = $state.raw(untrack(() => saved));
  let name = $state(firstName);
  let settings = $state.raw<Values>(untrack(() => saved?.settings ?? {}));
  let preset = $state.raw<CatalogPreset>();
  let generation = $state(0);
  let testing = $state(false);
  /** The last test. One that failed has nothing `checked`. */
  let tested = $state.raw<{ settings: Values; checked?: Checked }>();
  let form: HTMLFormElement;

  const component = $derived({ kind, name: saved?.name ?? name.trim() });
  const lastTest = $derived(tested?.settings === settings ? tested : undefined);
  const placed = $derived.by(() => {
    const rules = hub.configuration.rule_definitions.map((rule) => rule.name);
    const all = [...fields, { key: NAME, label: 'Name' }];
    return task.error && place(task.error, { table: `${kind}s.${component.name}`, fields: all, rules });
  });
  const verb = $derived.by(() => {
    if (inline) return 'Save and check';
    return `${saved ? 'Save' : 'Add'}${lastTest && !lastTest.checked ? ' anyway' : ''}`;
  });

  $effect(() => onchanged?.(name !== firstName || JSON.stringify(settings) !== JSON.stringify(opened?.settings ?? {})));

  function replace(values: Values) {
    settings = values;
    generation++;
  }

  function choose(next: CatalogPreset | undefined) {
    replace(withPreset(fields, settings, preset, next));
    preset = next;
  }

  async function validate() {
    checkName(name.trim(), saved?.name, ofKind(hub.configuration, kind));
    await checkValues(fields, { type, settings }, opened?.settings);
    checkInputs(form);
  }

  async function test() {
    tested = undefined;
    await validate();
    testing = true;
    const tried = settings;
    try {
      tested = { settings: tried, checked: await ask({ type: 'test', component, draft: { type, settings: tried } }) };
    } catch (thrown) {
      if (toError(thrown).code === 'failed') tested = { settings: tried };
      throw thrown;
    } finally {
      testing = false;
    }
  }

  async function save(values = settings) {
    tested = undefined;
    await validate();
    const newName = name.trim();
    const edit = { component, opened, draft: { type, settings: values }, newName };
    const remarks = await saveComponent(edit, (now) => (opened = now));
    onsaved(newName, values, remarks);
  }

  function reload() {
    opened = configured(hub.configuration, component);
    replace(opened?.settings ?? {});
  }

  function overwrite() {
    opened = configured(hub.configuration, component);
    return save();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(save);
  }
</script>

<form class="stack" novalidate {onsubmit} bind:this={form} {@attach focusMistake(task)}>
  {#if !saved || !inline}
    <Labelled
      label="Name"
      help={saved ? 'If you rename it, its rules and its history follow.' : 'What rules and the history call it.'}
      error={placed?.key === NAME ? placed.text : undefined}
    >
      {#snippet children(ties)}<input {...ties} autocomplete="off" spellcheck="false" bind:value={name} />{/snippet}
    </Labelled>
  {/if}
  {#if !saved}<PresetSelect presets={entry?.presets ?? []} bind:preset={() => preset, choose} />{/if}
  {#key generation}<Fields {fields} wrong={placed?.key} error={placed?.text} bind:values={settings} />{/key}
  {@render extra?.()}

  <div class={['tight', { foot: !inline }]}>
    <CheckResult checked={lastTest?.checked} />
    <SaveFailure
      {task}
      {placed}
      {fields}
      {save}
      saveWithPlainSecrets={() => save(withPlainSecrets(fields, settings))}
      {reload}
      {overwrite}
    />
    <div class="row">
      {#if !inline}<Button {task} run={test}>{testing ? 'Testing…' : 'Test'}</Button>{/if}
      {@render actions?.()}
      <span class="grow"></span>
      <button type="button" class="button" onclick={oncancel}>{saved ? 'Cancel' : 'Back'}</button>
      <button class="button primary" aria-disabled={task.busy}>{verb}</button>
    </div>
  </div>
</form>
