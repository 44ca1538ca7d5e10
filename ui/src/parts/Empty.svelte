<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon, { type IconName } from './Icon.svelte';

  let { icon, title, children }: { icon: IconName; title: string; children: Snippet } = $props();
</script>

<div class="empty tight">
  <span class="soft"><Icon name={icon} size={32} /></span>
  <h2>{title}</h2>
  <p class="soft">{@render children()}</p>
</div>

<style>
  .empty {
    align-items: center;
    max-width: 360px;
    margin: 72px auto;
    text-align: center;
  }

  h2 {
    font-size: 15px;
  }
</style>
