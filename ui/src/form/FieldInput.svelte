<!-- One field. An empty one has the value `undefined`, and is left out of the file. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import AllOrSome from './AllOrSome.svelte';
  import ChooseButton from './ChooseButton.svelte';
  import Fields from './Fields.svelte';
  import JsonInput from './JsonInput.svelte';
  import Labelled from './Labelled.svelte';
  import ListInput from './ListInput.svelte';
  import MapInput from './MapInput.svelte';
  import { fitsLines, isTable, type Field } from './schema';
  import SecretInput from './SecretInput.svelte';
  import Switch from './Switch.svelte';
  import TextOrSecretInput from './TextOrSecretInput.svelte';

  let { field, value = $bindable(), wrong, error }: { field: Field; value: unknown; wrong?: string; error?: string } = $props();

  const { label, help, required, fallback, example, control } = $derived(field);
  const isList = $derived(control.type === 'list' || control.type === 'program');
  const asText = (shown: unknown) => [shown ?? []].flat().join('\n');
  const placeholder = $derived(
    asText(fallback ?? example) || (control.type === 'duration' ? 'Such as 90s, 15m or 2d' : ''),
  );

  // What was typed is kept apart from the value, which has lost its outer spaces.
  let typed = $state(untrack(() => asText(value)));
  // An input of one line would drop the line breaks that the file has.
  const isMultiline = untrack(() => control.type === 'multiline' || typed.includes('\n'));

  function type(text: string) {
    typed = text;
    if (text.trim() === '') value = undefined;
    else if (control.type === 'number' && Number.isFinite(Number(text))) value = Number(text);
    else value = isMultiline ? text : text.trim();
  }
</script>

{#if control.type === 'switch'}
  <Switch
    {label}
    {help}
    bind:checked={
      () => Boolean(value ?? fallback), (on) => (value = on === Boolean(fallback) && !required ? undefined : on)
    }
  />
  {#if error}<p class="flaw small" role="alert">{error}</p>{/if}
{:else if control.type === 'group'}
  <fieldset class="tight" aria-label={label}>
    {#if required}<strong>{label}</strong>
    {:else}<Switch
        {label}
        {help}
        bind:checked={() => value !== undefined, (on) => (value = on ? {} : undefined)}
      />{/if}
    {#if required || value !== undefined}
      <div class="card padded stack">
        <Fields
          fields={control.fields}
          {wrong}
          {error}
          bind:values={() => (isTable(value) ? value : {}), (values) => (value = values)}
        />
      </div>
    {/if}
    {#if error && !control.fields.some(({ key }) => key === wrong?.split('.')[0])}
      <p class="flaw small" role="alert">{error}</p>
    {/if}
  </fieldset>
{:else if control.type === 'list' && control.mayBeEmpty}
  <AllOrSome {label} {error} bind:value />
{:else}
  <Labelled
    {label}
    help={isList && fitsLines(value) ? `${help} One per line.` : help}
    optional={!required && fallback === undefined}
    invalid={wrong !== undefined}
    {error}
  >
    {#snippet children(ties)}
      {#if control.type === 'secret'}
        <SecretInput {label} {ties} mayBeRandom={control.mayBeRandom} known={control.known} bind:value />
      {:else if control.type === 'text-or-secret'}
        <TextOrSecretInput {label} {ties} bind:value />
      {:else if control.type === 'json'}
        <JsonInput {label} {ties} bind:value />
      {:else if control.type === 'map'}
        <MapInput {label} {ties} {wrong} values={control.values} mayRepeat={control.mayRepeat} bind:value />
      {:else if control.type === 'choice'}
        <select
          {...ties}
          bind:value={() => value ?? fallback ?? '', (chosen) => (value = chosen === '' ? undefined : chosen)}
        >
          {#if fallback === undefined}<option value="">{required ? 'Choose…' : 'Default'}</option>{/if}
          {#each control.choices as choice (choice.value)}<option value={choice.value}>{choice.label}</option>{/each}
        </select>
      {:else if isList}
        <ListInput {label} {ties} {placeholder} isProgram={control.type === 'program'} bind:value />
      {:else if isMultiline}
        <textarea
          {...ties}
          rows={Math.min(8, typed.split('\n').length + 1)}
          {placeholder}
          spellcheck="false"
          bind:value={() => typed, type}></textarea>
      {:else}
        <div class="row">
          <input
            {...ties}
            {placeholder}
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            bind:value={() => typed, type}
          />
          {#if control.type === 'path'}<ChooseButton {label} kind={control.kind} onchosen={type} />{/if}
        </div>
      {/if}
    {/snippet}
  </Labelled>
{/if}
