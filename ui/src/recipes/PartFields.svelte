<!-- One part of a recipe: a new source or destination, or one that the person already has. -->
<script lang="ts">
  import CheckResult from '../form/CheckResult.svelte';
  import FieldInput from '../form/FieldInput.svelte';
  import Fields from '../form/Fields.svelte';
  import Labelled from '../form/Labelled.svelte';
  import PresetSelect from '../form/PresetSelect.svelte';
  import type { Values } from '../form/schema';
  import { withPreset } from '../form/secrets';
  import type { CatalogPreset } from '../generated/types';
  import { capital } from '../lib/format';
  import { allowsEveryone, listOf, ofKind, useHub } from '../lib/hub';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import { introduce } from '../settings/catalog';
  import { allTags } from '../settings/list';
  import type { Outcome } from './checks';
  import { canStandIn, type Choice, type Part } from './parts';

  interface Props {
    part: Part;
    mayBeLeftOut: boolean;
    outcome: Outcome | undefined;
    onchange: (values: Values) => void;
    onchoose: (choice: Choice) => void;
    onfill: (key: string, value: unknown) => void;
  }

  let { part, mayBeLeftOut, outcome, onchange, onchoose, onfill }: Props = $props();

  const hub = useHub();
  const kind = $derived(part.kind === 'source' || part.kind === 'destination' ? part.kind : 'system');
  const title = $derived(kind === 'system' ? '' : introduce(ofKind(hub.catalog, kind), part.type).title);
  const standIns = $derived(ofKind(hub.configuration, kind).filter((each) => canStandIn(part, each)));
  const tags = $derived(part.examples.tags ? allTags(hub.configuration.sources) : []);
  const choices = $derived<[string, Choice][]>([
    ['Set up a new one', { type: 'new' }],
    ...tags.map((tag): [string, Choice] => [`Use all tagged ${tag}`, { type: 'tagged', tag }]),
    ...standIns.map(({ name }): [string, Choice] => [`Use my ${name}`, { type: 'existing', name }]),
    ...(mayBeLeftOut ? [['Leave it out', { type: 'left out' }] satisfies [string, Choice]] : []),
  ]);
  const standIn = $derived(standIns.find(({ name }) => part.choice.type === 'existing' && name === part.choice.name));
  const [wrongKey, ...wrongRest] = $derived(outcome?.key?.split(/[.[]/) ?? []);
  const isAtField = $derived(wrongKey !== undefined && part.choice.type === 'new');
  // Only a mail account leaves the service open. The presets of other types would replace the recipe.
  const presets = $derived(part.examples.host ? (ofKind(hub.catalog, kind).find(({ type }) => type === part.type)?.presets ?? []) : []);
  const usesGiven = $derived(part.givenProgram !== undefined && part.values.run === part.givenProgram);
  let preset = $state.raw<CatalogPreset>();
  let unfolded = $state(false);

  function choosePreset(next: CatalogPreset | undefined) {
    onchange(withPreset([...part.asked, ...part.others], part.values, preset, next));
    preset = next;
  }

  $effect.pre(() => {
    if (part.others.some(({ key }) => key === wrongKey)) unfolded = true;
  });

  // An input keeps what was typed into it, so it is drawn again when its value comes from another field.
  const typed: Record<string, unknown> = {};
  const drawn: Record<string, unknown> = {};
  function generation(key: string): unknown {
    const value = part.values[key];
    if (value !== typed[key]) drawn[key] = [(typed[key] = value)];
    return drawn[key];
  }
</script>

<fieldset class="card padded stack" aria-label={part.name}>
  <div class="row">
    <h3 class="grow">{capital(part.name)} <span class="soft small">{title}</span></h3>
    {#if choices.length > 1}
      <select
        class="fit"
        aria-label="What to use as {part.name}"
        bind:value={() => JSON.stringify(part.choice), (chosen) => onchoose(JSON.parse(chosen) as Choice)}
      >
        {#each choices as [label, choice] (label)}<option value={JSON.stringify(choice)}>{label}</option>{/each}
      </select>
    {/if}
  </div>
  {#if part.choice.type === 'new'}
    <PresetSelect {presets} bind:preset={() => preset, choosePreset} />
    {#if part.givenProgram}
      <Labelled label="Program" help={usesGiven ? 'It needs Python 3. You can change it later under Destinations.' : undefined}>
        {#snippet children(ties)}
          <select {...ties} bind:value={() => usesGiven, (given) => onfill('run', given ? part.givenProgram : undefined)}>
            <option value={true}>The recipe’s example</option>
            <option value={false}>My own</option>
          </select>
          {#if usesGiven}<p class="quote mono">{part.givenProgram?.at(-1)?.trimEnd()}</p>{/if}
        {/snippet}
      </Labelled>
    {/if}
    {#each part.asked.filter(({ key }) => (key !== 'run' || !usesGiven) && (key !== 'password' || !part.values.oauth || part.values.password)) as field (field.key)}
      {#key generation(field.key)}
        <FieldInput
          {field}
          wrong={field.key === wrongKey ? wrongRest.join('.') : undefined}
          error={field.key === wrongKey ? outcome?.error?.message : undefined}
          bind:value={() => part.values[field.key], (value) => onfill(field.key, (typed[field.key] = value))}
        />
      {/key}
    {/each}
    {#if part.others.length > 0}
      <details bind:open={unfolded}>
        <summary>More settings</summary>
        <div class="stack">
          {#key preset}
            <Fields fields={part.others} wrong={outcome?.key} error={outcome?.error?.message} bind:values={() => part.values, onchange} />
          {/key}
        </div>
      </details>
    {/if}
  {:else if standIn && part.examples.allow}
    <Callout tone="warn">
      <p>
        This recipe is meant for a few senders. With {standIn.name} it acts for
        {allowsEveryone(standIn) ? 'everybody who writes' : listOf(standIn, 'allow').join(', ') || 'nobody yet'}.
      </p>
    </Callout>
  {/if}
  <CheckResult checked={outcome?.checked} />
  {#if outcome?.error && !isAtField}<div tabindex="-1" data-failed><Failure error={outcome.error} /></div>{/if}
</fieldset>

<style>
  h3 span {
    margin-left: 4px;
    font-weight: 400;
  }
</style>
