<script lang="ts">
  import type { ItemQuery, ItemState, JobState } from '../generated/types';
  import { startOfDay } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { debounced } from '../lib/live.svelte';
  import { ITEM_STATES, JOB_STATES } from '../lib/words';
  import Page from '../parts/Page.svelte';
  import { filters } from './filters.svelte';
  import ItemList from './ItemList.svelte';

  const PERIODS = { Today: 0, 'Last 7 days': 6, 'Last 30 days': 29 };

  const hub = useHub();
  const { source, period, from, to } = $derived(filters);
  // The chosen one may have been removed since.
  const sources = $derived(new Set([...hub.configuration.sources.map(({ name }) => name), ...(source ? [source] : [])]));
  const words = debounced(() => filters.search.trim());

  function dates(): Pick<ItemQuery, 'since' | 'until'> {
    if (period === 'any') return {};
    if (period !== 'range') return { since: startOfDay(new Date(), -period).toISOString() };
    const bound = (date: string, later: number) =>
      /^\d{4}-/.test(date) ? startOfDay(date, later).toISOString() : undefined;
    return { since: bound(from, 0), until: bound(to, 1) };
  }

  const query: ItemQuery = $derived.by(() => {
    const [of, state] = filters.state.split(':');
    return {
      search: words.value || undefined,
      source: source || undefined,
      // An item stays `queued` for good, but its row says so only until its jobs have ended.
      in_queue: state === 'queued' || undefined,
      state: of === 'item' ? (state as ItemState) : undefined,
      job_state: of === 'job' ? (state as JobState) : undefined,
      ...dates(),
    };
  });
</script>

<Page title="History" fill>
  {#snippet actions()}
    {#if filters.isAny}<button class="button quiet" onclick={() => filters.clear()}>Clear filters</button>{/if}
  {/snippet}
  <div class="row wrap" role="search">
    <input type="search" placeholder="Search" aria-label="Search" bind:value={filters.search} />
    <select class="fit" aria-label="Source" bind:value={filters.source}>
      <option value="">Any source</option>
      {#each sources as name (name)}<option>{name}</option>{/each}
    </select>
    <select class="fit" aria-label="State" bind:value={filters.state}>
      <option value="">Any state</option>
      <optgroup label="Its message">
        {#each Object.entries(JOB_STATES).reverse() as [state, { label }] (state)}<option value="job:{state}">
            {label}
          </option>{/each}
      </optgroup>
      <optgroup label="The item">
        {#each Object.entries(ITEM_STATES) as [state, { label }] (state)}<option value="item:{state}">
            {label}
          </option>{/each}
      </optgroup>
    </select>
    <select class="fit" aria-label="Date" bind:value={filters.period}>
      <option value="any">Any time</option>
      {#each Object.entries(PERIODS) as [label, days] (days)}<option value={days}>{label}</option>{/each}
      <option value="range">Between…</option>
    </select>
  </div>
  {#if period === 'range'}
    <div class="row range">
      <label class="row">From <input type="date" bind:value={filters.from} /></label>
      <label class="row">to <input type="date" bind:value={filters.to} /></label>
    </div>
  {/if}
  <ItemList {query} />
</Page>

<style>
  [role='search'] input {
    flex: 100 1 260px;
  }
  select.fit {
    flex: 1 1 104px;
    max-width: none;
  }
  select[aria-label='Source'] {
    flex-basis: 116px;
  }
  .range {
    justify-content: end;
    flex-wrap: wrap;
    white-space: nowrap;
  }
</style>
