<!-- A label, a control and its help, tied together for screen readers. -->
<script lang="ts" module>
  export interface Ties {
    id: string;
    'aria-describedby': string | undefined;
    'aria-invalid': boolean;
    'aria-required': boolean;
  }
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    label: string;
    help?: string;
    optional?: boolean;
    invalid?: boolean;
    /** What is wrong with its value, as a sentence. */
    error?: string;
    children: Snippet<[Ties]>;
  }

  let { label, help, optional = false, invalid = false, error, children }: Props = $props();
  const id = $props.id();
</script>

<div class="field">
  <p>
    <label for={id}>{label}</label>
    {#if optional}<span class="soft small">optional</span>{/if}
  </p>
  {@render children({
    id,
    'aria-describedby': [error && `${id}-error`, help && `${id}-help`].filter(Boolean).join(' ') || undefined,
    'aria-invalid': invalid || error !== undefined,
    'aria-required': !optional,
  })}
  {#if error}<p id="{id}-error" class="flaw small" role="alert">{error}</p>{/if}
  {#if help}<p id="{id}-help" class="soft small">{help}</p>{/if}
</div>

<style>
  .field {
    display: flex;
    flex-direction: column;
    gap: 3px;
  }
  label {
    font-weight: 600;
  }
</style>
