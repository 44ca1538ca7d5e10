<script lang="ts">
  import { useHub } from './lib/hub';
  import { nav, type Page } from './lib/nav.svelte';
  import { LEVELS } from './lib/words';
  import Badge from './parts/Badge.svelte';
  import Icon from './parts/Icon.svelte';

  const PAGES: [Page, string][] = [
    ['status', 'Status'],
    ['review', 'Needs you'],
    ['history', 'History'],
    ['sources', 'Sources'],
    ['destinations', 'Destinations'],
    ['rules', 'Rules'],
    ['allowlists', 'Allowlists'],
    ['general', 'General'],
  ];

  const hub = useHub();
  const needed = $derived(hub.status.problems.filter((problem) => problem.needs_human).length);

  function shortcut(event: KeyboardEvent) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || nav.sheets.length > 0) return;
    const page = event.key === 'f' ? 'history' : PAGES[Number(event.key) - 1]?.[0];
    if (!page && event.key !== 'q') return;
    event.preventDefault();
    if (page) nav.go(page);
    else nav.open({ type: 'quit' });
    requestAnimationFrame(() =>
      document.querySelector<HTMLElement>(event.key === 'f' ? '[type=search]' : 'main')?.focus(),
    );
  }
</script>

<svelte:window onkeydown={shortcut} />

{#snippet link(page: Page, label: string, keys?: string)}
  <button class="row" aria-current={nav.page === page && 'page'} aria-keyshortcuts={keys} onclick={() => nav.go(page)}>
    <Icon name={page} />
    <span class="grow">{label}</span>
    {#if page === 'review' && needed > 0}<span class="count">{needed}</span>{/if}
  </button>
{/snippet}

<nav aria-label="Pages">
  {#if hub.configuration.first_run || nav.page === 'welcome'}{@render link('welcome', 'Get started')}{/if}
  {#each PAGES as [page, label], index (page)}
    {#if page === 'sources'}<p class="soft small">Settings</p>{/if}
    {@render link(page, label, `Control+${index + 1}`)}
  {/each}
  <div class="level" role="status"><Badge {...LEVELS[hub.status.level]} /></div>
</nav>

<style>
  nav {
    display: flex;
    flex: none;
    flex-direction: column;
    gap: 2px;
    width: 176px;
    padding: 20px 10px 14px;
    overflow-y: auto;
    border-right: 1px solid var(--line);
    background: var(--side);
    -webkit-user-select: none;
    user-select: none;
  }

  button {
    gap: 10px;
    padding: 6px 10px;
    border-radius: 7px;
  }
  button:hover {
    background: var(--hover);
  }
  button[aria-current='page'] {
    background: var(--chosen);
    font-weight: 600;
  }
  p {
    padding: 16px 10px 2px;
  }
  .level {
    margin-top: auto;
    padding: 8px 11px 0;
  }

  .count {
    min-width: 18px;
    padding: 0 5px;
    border-radius: 9px;
    background: var(--bad);
    color: var(--page);
    font-size: 11px;
    font-weight: 600;
    line-height: 18px;
    text-align: center;
  }

  @media (max-width: 720px) {
    nav { width: 148px; padding-inline: 4px; }
    button { gap: 6px; padding-inline: 7px; white-space: nowrap; }
  }
</style>
