<!-- One row of General: what it is for, how it is set, and the button that changes it. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    verb: string;
    onclick: () => void;
    children: Snippet;
  }

  let { title, verb, onclick, children }: Props = $props();
</script>

<div class="row">
  <div class="grow">
    <h2>{title}</h2>
    <p class="soft small">{@render children()}</p>
  </div>
  <button class="button" aria-label="{verb}: {title}" {onclick}>{verb}…</button>
</div>
