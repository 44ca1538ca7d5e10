<script lang="ts">
  import Prose from '../parts/Prose.svelte';
  import { RECIPES, type RecipePage } from './pages';
  import RecipeSheet from './RecipeSheet.svelte';

  /** `ondone` is called when the person leaves a recipe that they have started. */
  let { onstarted, ondone }: { onstarted?: () => void; ondone: () => void } = $props();

  let chosen = $state.raw<RecipePage>();

  function onclose(hasStarted: boolean) {
    chosen = undefined;
    if (hasStarted) ondone();
  }
</script>

<ul aria-label="Recipes">
  {#each RECIPES as page (page.title)}
    <li class="card">
      <button class="entry" onclick={() => (chosen = page)}>
        <strong>{page.title}</strong>
        <span class="soft small"><Prose text={page.summary} /></span>
      </button>
    </li>
  {/each}
</ul>

{#if chosen}<RecipeSheet page={chosen} {onstarted} {onclose} />{/if}

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(220px, 1fr));
    gap: 8px;
  }
  .entry {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
</style>
