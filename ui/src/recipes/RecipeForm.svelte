<!-- Asks for what is the person's own in a recipe, tests it, and saves all of it or nothing. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import { checkInputs } from '../form/focus';
  import SaveFailure from '../form/SaveFailure.svelte';
  import { withPlainSecrets } from '../form/secrets';
  import { ask, Refusal, toError } from '../lib/api';
  import { count } from '../lib/format';
  import { editableConfiguration, listOf, ofKind, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Prose from '../parts/Prose.svelte';
  import { blame, checkFields, testAccess, type Outcomes } from './checks';
  import type { RecipePage } from './pages';
  import PartFields from './PartFields.svelte';
  import { changed, choose, fill, idOf, partsOf, type Part } from './parts';
  import { planRecipe, type Plan } from './plan';
  import type { Recipe } from './recipe';

  interface Props {
    page: RecipePage;
    recipe: Recipe;
    onchanged: () => void;
    onstarted: (plan: Plan) => void;
    oncancel: () => void;
  }

  let { page, recipe, onchanged, onstarted, oncancel }: Props = $props();

  const hub = useHub();
  const task = new Task();
  let parts = $state.raw(untrack(() => partsOf(recipe, hub.catalog, hub.configuration, page.script)));
  let outcomes = $state.raw<Outcomes>({});
  /** The parts as they were at the last test that failed, which the person may overrule. */
  let doubted = $state.raw<Part[]>();
  let form: HTMLFormElement;

  const plan = $derived(planRecipe(recipe, parts, hub.configuration));
  const shown = $derived(parts.filter((part) => part.kind === 'source' || plan.parts.some((each) => idOf(each) === idOf(part))));
  const taggedAlike = $derived.by(() => {
    const tags = parts.flatMap(({ choice, examples }) => (choice.type === 'new' ? [examples.tags].flat() : []));
    return hub.configuration.sources.filter((source) => listOf(source, 'tags').some((tag) => tags.includes(tag))).length;
  });
  const errors = () => Object.values(outcomes).flatMap(({ error }) => error ?? []);

  /** What a test found is forgotten for each part that changes. */
  function update(next: Part[]) {
    const untouched = next.filter((part) => parts.includes(part)).map(idOf);
    outcomes = Object.fromEntries(Object.entries(outcomes).filter(([id]) => untouched.includes(id)));
    parts = next;
    onchanged();
  }

  async function showFirstError() {
    await tick();
    const first = form.querySelector<HTMLElement>('[aria-invalid=true], [data-failed]');
    first?.focus();
    first?.scrollIntoView({ block: 'center' });
  }

  /** Whether everything passed. */
  async function test(): Promise<boolean> {
    const tried = parts;
    if (recipe.rule_definitions.length > 0 && plan.rules.length === 0) throw new Refusal('invalid', 'Keep at least one source');
    checkInputs(form);
    outcomes = await checkFields(plan);
    if (errors().length === 0) outcomes = await testAccess(plan);
    doubted = errors().length > 0 && errors().every(({ code }) => code === 'failed') ? tried : undefined;
    if (errors().length > 0) await showFirstError();
    return errors().length === 0 && tried === parts;
  }

  async function save(filled = parts) {
    const now = await editableConfiguration();
    const final = planRecipe(recipe, filled, now);
    try {
      await ask({ type: 'edit_file', revision: now.revision, edits: final.edits });
      onstarted(final);
    } catch (thrown) {
      outcomes = blame(final, toError(thrown));
      if (errors().length === 0) throw thrown;
      await showFirstError();
    }
  }

  const saveWithPlainSecrets = () =>
    save(parts.map((part) => ({ ...part, values: withPlainSecrets([...part.asked, ...part.others], part.values) })));

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(async () => (await test()) && save());
  }
</script>

<form class="stack" novalidate {onsubmit} bind:this={form}>
  <p><Prose text={page.summary} /></p>
  {#if page.needs.length > 0}
    <section class="tight">
      <h3>What you need</h3>
      <ul class="needs soft">{#each page.needs as text (text)}<li><Prose {text} /></li>{/each}</ul>
    </section>
  {/if}
  {#if taggedAlike > 0}<p>It also reads {count(taggedAlike, 'source')} of yours with the same tags.</p>{/if}
  {#each shown as part (idOf(part))}
    <PartFields
      {part}
      mayBeLeftOut={part.kind === 'source' && recipe.sources.length > 1}
      outcome={outcomes[idOf(part)]}
      onchange={(values) => update(changed(parts, part, { values }))}
      onchoose={(choice) => update(choose(parts, part, choice, ofKind(hub.configuration, part.kind === 'source' ? 'source' : 'destination')))}
      onfill={(key, value) => update(fill(parts, part, key, value))}
    />
  {/each}
  {#if page.notes.length > 0}
    <details>
      <summary>How it works</summary>
      <div class="tight">
        {#each page.notes as text (text)}<p class="soft"><Prose {text} /></p>{/each}
      </div>
    </details>
  {/if}

  <div class="foot tight">
    <SaveFailure
      {task}
      placed={task.error && { text: task.error.message }}
      fields={[]}
      {save}
      {saveWithPlainSecrets}
      reload={oncancel}
      overwrite={save}
    />
    <div class="row">
      <Button {task} run={test}>Test</Button>
      <span class="grow soft" role="status">{task.busy ? 'Testing…' : ''}</span>
      <button type="button" class="button" onclick={oncancel}>Cancel</button>
      {#if doubted === parts}<Button {task} run={save}>Start anyway</Button>{/if}
      <button class="button primary" aria-disabled={task.busy}>Test and start</button>
    </div>
  </div>
</form>

<style>
  .needs {
    padding-left: 18px;
    list-style: disc;
  }
</style>
