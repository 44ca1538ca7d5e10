<script lang="ts" module>
  import type { View } from './list';

  /** They outlive the page, so that the list is as it was left. */
  const views: Record<'source' | 'destination', View> = $state({
    source: { search: '', tag: '', order: 'As added' },
    destination: { search: '', tag: '', order: 'As added' },
  });
</script>

<script lang="ts">
  import type { Configured } from '../generated/types';
  import { count, number } from '../lib/format';
  import { listOf, ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import { withChosen } from '../parts/choices';
  import Icon from '../parts/Icon.svelte';
  import { readsFrom, sendsTo } from '../rules/summary';
  import { introduce } from './catalog';
  import { allTags, ORDERS, visible, type Row } from './list';
  import Selection from './Selection.svelte';

  let { kind, onremove }: { kind: 'source' | 'destination'; onremove: (names: string[]) => void } = $props();

  const hub = useHub();
  const view = $derived(views[kind]);
  const all = $derived(ofKind(hub.configuration, kind));
  const tags = $derived(allTags(all));
  let ticked = $state.raw<string[]>([]);

  function describe(component: Configured): Row {
    const { rule_definitions: rules, sources } = hub.configuration;
    const { name, type, settings } = component;
    return {
      name,
      title: introduce(ofKind(hub.catalog, kind), type).title,
      tags: listOf(component, 'tags'),
      address: [settings.url, settings.path, settings.host].find((each) => typeof each === 'string') ?? '',
      rules: rules.filter((rule) => (kind === 'source' ? readsFrom(rule, component, sources) : sendsTo(rule, name))).length,
    };
  }

  // Apart from the health, which changes far more often.
  const described = $derived(all.map(describe));
  const rows = $derived.by(() => {
    const health = new Map(hub.status.components.filter((each) => each.kind === kind).map((each) => [each.name, each]));
    const withHealth = (row: Row) => ({ ...row, state: health.get(row.name)?.state, cause: health.get(row.name)?.reasons[0]?.cause });
    return visible(described.map(withHealth), { ...view, tag: tags.includes(view.tag) ? view.tag : '' });
  });
  const names = $derived(rows.map(({ name }) => name));
  // An action never reaches what the search hides.
  const chosen = $derived(all.filter(({ name }) => ticked.includes(name) && names.includes(name)));
</script>

<div class="tight">
  <div class="row wrap">
    <input type="search" aria-label="Search {kind}s" placeholder="Search" bind:value={view.search} />
    {#if tags.length > 0}
      <select class="fit" aria-label="Tag" bind:value={() => (tags.includes(view.tag) ? view.tag : ''), (tag) => (view.tag = tag)}>
        <option value="">Any tag</option>
        {#each tags as tag (tag)}<option>{tag}</option>{/each}
      </select>
    {/if}
    <select class="fit" aria-label="Order" bind:value={view.order}>
      {#each Object.keys(ORDERS) as order (order)}<option>{order}</option>{/each}
    </select>
  </div>
  {#if rows.length > 0}
    <div class="bar row wrap">
      <label class="row grow">
        <input
          type="checkbox"
          indeterminate={chosen.length > 0 && chosen.length < rows.length}
          bind:checked={() => chosen.length === rows.length, (on) => (ticked = on ? names : [])}
        />Select all {number(rows.length)}
        <span class="soft" role="status">{chosen.length > 0 ? `${number(chosen.length)} chosen` : ''}</span>
      </label>
      {#if chosen.length > 0}<Selection {kind} {chosen} onremove={() => onremove(chosen.map(({ name }) => name))} />{/if}
    </div>
    <ul class="card list">
      {#each rows as { name, title, tags, rules, state, cause } (name)}
        <li class="row">
          <input
            type="checkbox"
            aria-label="Select {name}"
            bind:checked={() => ticked.includes(name), (on) => (ticked = withChosen(ticked, [name], on))}
          />
          <button class="entry row grow" onclick={() => nav.open({ type: 'component', kind, name })}>
            <span class="grow">
              <strong>{name}</strong>
              {#each tags as tag, index (index)}<span class="tag small">{tag}</span>{/each}
              <span class="line soft small">{title} · {rules > 0 ? `in ${count(rules, 'rule')}` : 'in no rule'}</span>
              {#if cause}<span class="line small clip">{cause}</span>{/if}
            </span>
            {#if state}<Badge {...COMPONENT_STATES[state]} />{/if}
            <Icon name="next" />
          </button>
        </li>
      {/each}
    </ul>
  {:else}
    <p class="soft padded" role="status">Nothing matches.</p>
  {/if}
</div>

<style>
  .row > input[type='search'] {
    flex: 1 1 90px;
    width: 0;
  }
  .bar {
    position: sticky;
    top: 0;
    z-index: 1;
    min-height: 40px;
    padding: 6px 0 6px 15px;
    background: var(--page);
  }
  .bar label {
    flex-basis: 170px;
    white-space: nowrap;
  }
  li {
    gap: 0;
  }
  li > input {
    margin: 0 4px 0 14px;
  }
  li > * {
    scroll-margin-top: 90px;
  }
  .entry {
    padding-left: 8px;
  }
  .line {
    display: block;
  }
  .tag {
    display: inline-block;
    margin-left: 4px;
    padding: 0 6px;
    border-radius: 5px;
    background: var(--sunk);
  }
</style>
