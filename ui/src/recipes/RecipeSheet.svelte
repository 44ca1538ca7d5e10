<script lang="ts">
  import Sheet from '../parts/Sheet.svelte';
  import type { RecipePage } from './pages';
  import type { Plan } from './plan';
  import { readRecipe } from './recipe';
  import RecipeForm from './RecipeForm.svelte';
  import Started from './Started.svelte';

  interface Props {
    page: RecipePage;
    onstarted?: () => void;
    onclose: (hasStarted: boolean) => void;
  }

  let { page, onstarted, onclose }: Props = $props();

  const recipe = $derived(readRecipe(page.toml));
  let changed = $state(false);
  let started = $state.raw<Plan>();

  const close = () => onclose(started !== undefined);

  function start(plan: Plan) {
    started = plan;
    onstarted?.();
  }
</script>

<Sheet title={page.title} changed={changed && !started} onclose={close}>
  {#if started}
    <div class="stack"><Started plan={started} {recipe} ondone={close} /></div>
  {:else}
    <RecipeForm {page} {recipe} onchanged={() => (changed = true)} onstarted={start} oncancel={close} />
  {/if}
</Sheet>
