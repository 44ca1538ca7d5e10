<!-- A page that edits the configuration, and so must say when the file cannot be edited. -->
<script lang="ts">
  import type { ComponentProps } from 'svelte';
  import FileMistake from '../form/FileMistake.svelte';
  import Page from '../parts/Page.svelte';

  let { children, ...page }: ComponentProps<typeof Page> = $props();
</script>

<Page {...page}>
  <FileMistake />
  {@render children()}
</Page>
