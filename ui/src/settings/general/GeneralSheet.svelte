<!-- A form for one part of the general settings. -->
<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { place, type Form, type Placed } from '../../form/errors';
  import Fields from '../../form/Fields.svelte';
  import { focusMistake } from '../../form/focus';
  import SaveFailure from '../../form/SaveFailure.svelte';
  import { checkFilled } from '../../form/saving';
  import type { Field, Values } from '../../form/schema';
  import { withPlainSecrets } from '../../form/secrets';
  import type { FileEdit, General } from '../../generated/types';
  import { ask } from '../../lib/api';
  import { revisionFor, useHub } from '../../lib/hub';
  import { Task } from '../../lib/live.svelte';
  import { nav } from '../../lib/nav.svelte';
  import Confirm from '../../parts/Confirm.svelte';
  import Sheet from '../../parts/Sheet.svelte';

  interface Props {
    title: string;
    /** Its table in the file, by which errors name it. */
    table?: string;
    /** The values that it edits, as they are saved. */
    read: (general: General) => Values;
    write: (values: Values) => FileEdit[];
    /** A button that takes this part out of the file, after saying what that costs. */
    removal?: { verb: string; cost: string; edit: FileEdit };
    fields?: Field[];
    /** The keys that `children` edits. */
    ownFields?: Form['fields'];
    onsaved?: () => void;
    onclose: () => void;
    /** Stands above the fields. It gets the values, a way to set one, and the error. */
    children: Snippet<[Values, (key: string, value: unknown) => void, Placed | undefined]>;
  }

  let { title, table = '', read, write, removal, fields = [], ownFields = [], onsaved, onclose, children }: Props = $props();

  const hub = useHub();
  const task = new Task();
  const now = () => read(hub.configuration.general);
  let opened = $state.raw(untrack(now));
  let values = $state.raw(untrack(now));
  let removing = $state(false);

  const all = $derived([...fields, ...ownFields]);
  const placed = $derived(task.error && place(task.error, { table, fields: all }));
  const set = (key: string, value: unknown) => (values = { ...values, [key]: value });

  async function apply(edits: FileEdit[], done: string) {
    const revision = await revisionFor(opened, ({ general }) => read(general));
    nav.say([done, ...(await ask({ type: 'edit_file', revision, edits }))].join(' '));
  }

  async function save(wanted = values) {
    checkFilled(fields, wanted);
    await apply(write(wanted), 'Saved.');
    onsaved?.();
    onclose();
  }

  function overwrite() {
    opened = now();
    return save();
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(save);
  }
</script>

<Sheet {title} changed={JSON.stringify(values) !== JSON.stringify(opened)} {onclose}>
  <form class="stack" novalidate {onsubmit} {@attach focusMistake(task)}>
    {@render children(values, set, placed)}
    {#key opened}<Fields {fields} wrong={placed?.key} error={placed?.text} bind:values />{/key}
    <div class="foot tight">
      <SaveFailure
        {task}
        {placed}
        fields={all}
        {save}
        saveWithPlainSecrets={() => save(withPlainSecrets(fields, values))}
        reload={() => (values = opened = now())}
        {overwrite}
      />
      <div class="row">
        {#if removal}
          <button type="button" class="button quiet danger" onclick={() => (removing = true)}>{removal.verb}…</button>
        {/if}
        <span class="grow"></span>
        <button type="button" class="button" onclick={onclose}>Cancel</button>
        <button class="button primary" aria-disabled={task.busy}>Save</button>
      </div>
    </div>
  </form>
</Sheet>

{#if removing && removal}
  {const { verb, cost, edit } = $derived(removal)}
  <Confirm title="{verb}?" {verb} run={() => apply([edit], 'Removed.').then(onclose)} onclose={() => (removing = false)}>
    <p>{cost}</p>
  </Confirm>
{/if}
