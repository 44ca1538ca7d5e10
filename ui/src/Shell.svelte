<script lang="ts">
  import { listen } from '@tauri-apps/api/event';
  import { onMount } from 'svelte';
  import HistoryPage from './history/HistoryPage.svelte';
  import ItemSheet from './history/ItemSheet.svelte';
  import { ask, desktop, toError } from './lib/api';
  import { keepFocus } from './lib/focus';
  import { provideHub, type Hub } from './lib/hub';
  import { nav } from './lib/nav.svelte';
  import { ignoreSecondClicks } from './lib/secondClick';
  import Quit from './Quit.svelte';
  import Repair from './repair/Repair.svelte';
  import ReviewPage from './review/ReviewPage.svelte';
  import RuleSheet from './rules/RuleSheet.svelte';
  import RulesPage from './rules/RulesPage.svelte';
  import AllowlistsPage from './settings/AllowlistsPage.svelte';
  import ComponentSheet from './settings/ComponentSheet.svelte';
  import ComponentsPage from './settings/ComponentsPage.svelte';
  import GeneralPage from './settings/GeneralPage.svelte';
  import Sidebar from './Sidebar.svelte';
  import StatusPage from './status/StatusPage.svelte';
  import Welcome from './welcome/Welcome.svelte';

  let { status, configuration, catalog }: Hub = $props();

  provideHub({
    get status() {
      return status;
    },
    get configuration() {
      return configuration;
    },
    get catalog() {
      return catalog;
    },
  });

  /** Going to another page would discard an open form, or the edit of a message. */
  const isEditing = () => document.querySelector('dialog[open] form, textarea:read-write') !== null;

  /** The tray or a notification may have asked for a place. */
  async function followRoute() {
    const route = await desktop.takeRoute();
    if (route === null) return;
    if (route === 'quit') {
      if (!nav.sheets.some((sheet) => sheet.type === 'quit')) nav.open({ type: 'quit' });
    } else if (route.startsWith('problem/')) {
      const { problems } = await ask({ type: 'status' });
      const problem = problems.find(({ id }) => route === `problem/${id}`);
      if (!isEditing()) nav.go('status');
      if (!problem) nav.say('That problem is no longer listed');
      else if (!nav.sheets.some((sheet) => sheet.type === 'repair' && sheet.problem.id === problem.id)) nav.open({ type: 'repair', problem });
    } else if (nav.sheets.length === 0 && nav.page !== 'welcome' && !isEditing()) {
      nav.go(route === 'review' ? 'review' : 'status');
    }
  }

  onMount(ignoreSecondClicks);
  onMount(keepFocus);
  onMount(() => {
    if (configuration.first_run && status.level !== 'needs_you') nav.go('welcome');
    const follow = () => followRoute().catch((thrown: unknown) => nav.say(toError(thrown).message));
    const listening = listen('route', follow).finally(follow);
    return () => void listening.then((stop) => stop());
  });
</script>

<div class="shell">
  <Sidebar />
  {#key nav.page}
    <main tabindex="-1">
      {#if nav.page === 'welcome'}<Welcome />
      {:else if nav.page === 'status'}<StatusPage />
      {:else if nav.page === 'review'}<ReviewPage />
      {:else if nav.page === 'history'}<HistoryPage />
      {:else if nav.page === 'sources'}<ComponentsPage kind="source" />
      {:else if nav.page === 'destinations'}<ComponentsPage kind="destination" />
      {:else if nav.page === 'rules'}<RulesPage />
      {:else if nav.page === 'allowlists'}<AllowlistsPage />
      {:else}<GeneralPage />{/if}
    </main>
  {/key}
</div>

{#each nav.sheets as sheet (sheet)}
  {#if sheet.type === 'repair'}<Repair problem={sheet.problem} />
  {:else if sheet.type === 'item'}<ItemSheet id={sheet.id} />
  {:else if sheet.type === 'component'}<ComponentSheet kind={sheet.kind} name={sheet.name} onadded={sheet.onadded} />
  {:else if sheet.type === 'rule'}<RuleSheet name={sheet.name} from={sheet.from} />
  {:else}<Quit />{/if}
{/each}

<div role="status">
  {#if nav.remark}<p class="remark">{nav.remark}</p>{/if}
</div>

<style>
  .shell {
    display: flex;
    height: 100vh;
  }

  main {
    position: relative;
    flex: 1;
    min-width: 0;
    overflow-y: auto;
  }

  .remark {
    position: fixed;
    right: 20px;
    bottom: 18px;
    max-width: 420px;
    padding: 7px 14px;
    border-radius: 8px;
    background: var(--text);
    color: var(--page);
    pointer-events: none;
  }
</style>
