<script lang="ts">
  import Tiles from '../parts/Tiles.svelte';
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

<Tiles label="Recipes" choices={RECIPES} onchoose={(page) => (chosen = page)} />

{#if chosen}<RecipeSheet page={chosen} {onstarted} {onclose} />{/if}
