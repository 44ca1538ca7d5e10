<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon, { type IconName } from './Icon.svelte';

  interface Props {
    title: string;
    lead?: string;
    icon?: IconName;
    /** The page is as high as the window, and scrolls a part of itself. */
    fill?: boolean;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, lead, icon, fill = false, actions, children }: Props = $props();
</script>

<div class={['page', { fill }]}>
  <header class="row">
    {#if icon}<Icon name={icon} size={30} />{/if}
    <div class="grow">
      <h1>{title}</h1>
      {#if lead}<p class="soft">{lead}</p>{/if}
    </div>
    {@render actions?.()}
  </header>
  {@render children()}
</div>

<style>
  .page {
    display: flex;
    flex-direction: column;
    gap: 20px;
    max-width: 820px;
    margin: 0 auto;
    padding: 24px 28px;
  }

  .fill {
    gap: 12px;
    height: 100%;
  }
  header {
    gap: 12px;
    min-height: 30px;
  }
</style>
