<!-- The settings of one source or destination, drawn from its type's schema. -->
<script lang="ts">
  import { tick, untrack, type Snippet } from 'svelte';
  import type { CatalogPreset, Checked, ComponentKind, Configured } from '../generated/types';
  import { ask, Refusal } from '../lib/api';
  import { freeName } from '../lib/format';
  import { configured, editPart, ofKind, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import CheckResult from './CheckResult.svelte';
  import Conflict from './Conflict.svelte';
  import Fields from './Fields.svelte';
  import Labelled from './Labelled.svelte';
  import { fieldsOf, firstMissing, type Schema, type Values } from './schema';
  import { firstBlankSecret, withBlankSecrets, withPlainSecrets } from './secrets';

  interface Props {
    kind: ComponentKind;
    type: string;
    saved?: Configured;
    /** Part of a longer flow, which has its own access check. */
    inline?: boolean;
    onsaved: (name: string, settings: Values) => void;
    oncancel: () => void;
    actions?: Snippet;
  }

  let { kind, type, saved, inline = false, onsaved, oncancel, actions }: Props = $props();

  const hub = useHub();
  const task = new Task();
  const taken = $derived([...hub.configuration.sources, ...hub.configuration.destinations].map((each) => each.name));
  const entry = $derived(ofKind(hub.catalog, kind).find((each) => each.type === type));
  // A saved allowlist is edited on its own page, which says what a removal drops.
  const fields = $derived(fieldsOf((entry?.schema ?? {}) as Schema).filter(({ key }) => !saved || key !== 'allow'));

  let opened = untrack(() => saved);
  let name = $state(untrack(() => saved?.name ?? freeName(type, taken)));
  let settings = $state.raw<Values>(opened?.settings ?? {});
  let preset = $state.raw<CatalogPreset>();
  let generation = $state(0);
  let testing = $state(false);
  let tested = $state.raw<{ settings: Values; checked: Checked }>();
  let form: HTMLFormElement;

  const component = $derived({ kind, name: name.trim() });

  function replace(values: Values) {
    settings = values;
    generation++;
  }

  function choose(next: CatalogPreset | undefined) {
    const own = Object.entries(settings).filter(([key]) => !(key in (preset?.settings ?? {})));
    replace({ ...Object.fromEntries(own), ...withBlankSecrets(fields, next?.settings ?? {}) });
    preset = next;
  }

  function validate() {
    if (component.name === '') throw new Refusal('invalid', 'Give it a name', 'name');
    if (!saved && configured(hub.configuration, component)) throw new Refusal('invalid', 'That name is taken', 'name');
    const missing = firstMissing(fields, settings);
    if (missing) throw new Refusal('invalid', `Fill in “${missing.label}”`, missing.key);
    const blank = firstBlankSecret(fields, settings);
    if (blank !== undefined) throw new Refusal('invalid', `Type the secret for “${blank}”`, blank);
  }

  async function test() {
    tested = undefined;
    validate();
    testing = true;
    const tried = settings;
    const checked = await ask({ type: 'test', component, draft: { type, settings } }).finally(() => (testing = false));
    tested = { settings: tried, checked };
  }

  async function save(values = settings) {
    tested = undefined;
    validate();
    const draft = { type, settings: values };
    await editPart(opened, (now) => configured(now, component), { type: 'set_component', component, draft });
    onsaved(component.name, values);
  }

  function reload() {
    opened = saved;
    replace(saved?.settings ?? {});
  }

  function overwrite() {
    opened = saved;
    return save();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(save);
  }

  $effect(() => {
    if (task.error?.key) void tick().then(() => form.querySelector<HTMLElement>('[aria-invalid=true]')?.focus());
  });
</script>

<form class="stack" novalidate {onsubmit} bind:this={form}>
  {#if !saved}
    <Labelled label="Name" help="What rules and the history call it." invalid={task.error?.key === 'name'}>
      {#snippet children(ties)}<input {...ties} autocomplete="off" spellcheck="false" bind:value={name} />{/snippet}
    </Labelled>
    {#if entry && entry.presets.length > 0}
      <Labelled label="Provider" help={preset?.help}>
        {#snippet children(ties)}
          <select
            {...ties}
            bind:value={
              () => preset?.name ?? '', (chosen) => choose(entry.presets.find((each) => each.name === chosen))
            }
          >
            <option value="">Other</option>
            {#each entry.presets as each (each.name)}<option>{each.name}</option>{/each}
          </select>
        {/snippet}
      </Labelled>
    {/if}
  {/if}
  {#key generation}<Fields {fields} wrong={task.error?.key} bind:values={settings} />{/key}

  <div class={['tight', { foot: !inline }]}>
    <CheckResult checked={tested?.settings === settings ? tested.checked : undefined} />
    {#if task.error?.code === 'keyring'}
      <Failure error={task.error}>
        <p>You can keep the secret in the configuration file instead, unencrypted.</p>
        <Button {task} run={save}>Try the keyring again</Button>
        <Button {task} run={() => save(withPlainSecrets(fields, settings))}>Keep it in the file</Button>
      </Failure>
    {:else}
      <Conflict {task} {reload} {overwrite} />
    {/if}
    <div class="row">
      {#if !inline}<Button {task} run={test}>{testing ? 'Testing…' : 'Test'}</Button>{/if}
      {@render actions?.()}
      <span class="grow"></span>
      <button type="button" class="button" onclick={oncancel}>{saved ? 'Cancel' : 'Back'}</button>
      <button class="button primary" aria-disabled={task.busy}>
        {inline ? 'Save and check' : saved ? 'Save' : 'Add'}
      </button>
    </div>
  </div>
</form>
