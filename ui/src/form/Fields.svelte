<!-- The fields of one table, with the advanced ones folded away. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import FieldInput from './FieldInput.svelte';
  import { withValue, type Field, type Values } from './schema';

  interface Props {
    fields: Field[];
    values: Values;
    /** The dotted key that the last error named. */
    wrong?: string | null;
    /** What is wrong there. */
    error?: string;
  }

  let { fields, values = $bindable(), wrong, error }: Props = $props();

  const [wrongKey, ...wrongRest] = $derived(wrong?.split(/[.[]/) ?? []);
  const advanced = $derived(fields.filter((field) => field.advanced));
  let unfolded = $state(untrack(() => advanced.some(({ key }) => values[key] !== undefined)));

  $effect(() => {
    if (advanced.some(({ key }) => key === wrongKey)) unfolded = true;
  });
</script>

{#snippet inputs(some: Field[])}
  {#each some as field (field.key)}
    <FieldInput
      {field}
      wrong={field.key === wrongKey ? wrongRest.join('.') : undefined}
      error={field.key === wrongKey ? error : undefined}
      bind:value={() => values[field.key], (value) => (values = withValue(values, field.key, value))}
    />
  {/each}
{/snippet}

{@render inputs(fields.filter((field) => !field.advanced))}
{#if advanced.length > 0}
  <details bind:open={unfolded}>
    <summary>More settings</summary>
    <div class="stack">{@render inputs(advanced)}</div>
  </details>
{/if}
