<!-- The history as a list box that draws only the rows in view. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { ItemQuery } from '../generated/types';
  import { ask } from '../lib/api';
  import { Live } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import Empty from '../parts/Empty.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import { anchorOf, PAGE, splice, toRow, type Rows } from './rows';

  let { query }: { query: ItemQuery } = $props();

  const ROW = 52;
  const SPARE = 8;

  let viewport = $state<HTMLElement>();
  let height = $state(0);
  let top = $state(0);
  let activeId = $state<string>();

  const first = $derived(Math.max(0, Math.floor(top / ROW)));
  const anchor = $derived(anchorOf(first));
  const fitting = $derived(Math.ceil(height / ROW));
  const start = $derived(Math.max(0, first - SPARE));
  const asked = $derived(JSON.stringify(query));

  const live: Live<Rows & { asked: string }> = new Live(['items', 'jobs'], async () => {
    const known = untrack(() => live.value);
    const old = known?.asked === asked ? known : { list: [], complete: false, asked };
    const from = Math.min(anchor, old.list.length);
    const page = await ask({ type: 'items', query: { ...query, before: old.list[from - 1]?.id, limit: PAGE } });
    return { ...splice(old, from, page.map(toRow)), asked: old.asked };
  });

  const list = $derived(live.value?.list ?? []);
  const drawn = $derived(list.slice(start, first + fitting + SPARE));

  $effect(() => {
    void asked;
    viewport?.scrollTo({ top: 0 });
    top = 0;
  });

  function open(id: string) {
    activeId = id;
    viewport?.focus();
    nav.open({ type: 'item', id });
  }

  function onkeydown(event: KeyboardEvent) {
    const at = list.findIndex((row) => row.id === activeId);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: fitting,
      PageUp: -fitting,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (step !== undefined) {
      const next = Math.max(0, Math.min(list.length - 1, at + step));
      activeId = list[next]?.id;
      viewport?.scrollTo({ top: Math.min(next * ROW, Math.max(top, (next + 1) * ROW - height)) });
    } else if (activeId && (event.key === 'Enter' || event.key === ' ')) open(activeId);
    else return;
    event.preventDefault();
  }
</script>

<Loaded {live}>
  {#snippet children({ complete, asked })}
    {#if list.length > 0}
      <div
        class="card viewport"
        role="listbox"
        tabindex="0"
        aria-label="Items, newest first"
        aria-activedescendant={drawn.some((row) => row.id === activeId) ? `row-${activeId}` : undefined}
        bind:this={viewport}
        bind:clientHeight={height}
        onscroll={(event) => (top = event.currentTarget.scrollTop)}
        onfocus={() => (activeId ??= list[first]?.id)}
        {onkeydown}
      >
        <div class="rows" style:height="{list.length * ROW}px" style:padding-top="{start * ROW}px">
          {#each drawn as row, index (row.id)}
            <button
              id="row-{row.id}"
              class="row"
              role="option"
              tabindex="-1"
              aria-selected={row.id === activeId}
              aria-posinset={start + index + 1}
              aria-setsize={complete ? list.length : -1}
              style:height="{ROW}px"
              onclick={() => open(row.id)}
            >
              <span class="grow lines">
                <bdi class="clip">{row.title}</bdi>
                <span class="clip soft small">{row.origin}</span>
              </span>
              <span class="lines end">
                <Badge {...row.badge} />
                <span class="soft small"><Ago time={row.received} /></span>
              </span>
            </button>
          {/each}
        </div>
      </div>
    {:else if asked === '{}'}
      <Empty icon="history" title="No items yet">
        Everything that comes in is listed here, with what became of it.
      </Empty>
    {:else}
      <Empty icon="history" title="No items match">Try fewer words, or widen the filters.</Empty>
    {/if}
  {/snippet}
</Loaded>

<style>
  .viewport {
    flex: 1;
    min-height: 0;
    overflow-y: auto;
    overflow-anchor: none;
  }
  button {
    gap: 16px;
    width: 100%;
    padding: 0 14px;
    border-bottom: 1px solid var(--line);
  }
  button:hover {
    background: var(--hover);
  }
  .viewport:focus [aria-selected='true'] {
    background: var(--chosen);
  }
  .lines {
    display: flex;
    flex-direction: column;
  }
  .end {
    align-items: end;
  }
</style>
