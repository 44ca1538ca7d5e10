<script lang="ts">
  import type { Component } from '../generated/types';
  import { capital, heading, number } from '../lib/format';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';

  let { components }: { components: Component[] } = $props();

  const SYSTEM: Record<string, string> = { items: 'Item store', config: 'Configuration' };

  function note({ kind, progress, unfinished, reasons }: Component): string {
    const backlog = unfinished > 0 ? `${number(unfinished)} ${kind === 'source' ? 'held' : 'not sent yet'}` : '';
    const consequences = reasons
      .map((reason) => reason.consequence)
      .filter((each, at, all) => all.indexOf(each) === at);
    return [progress, ...(consequences.length > 0 ? consequences : [backlog])].filter(Boolean).join(' · ');
  }
</script>

{#each ['source', 'destination'] as const as kind (kind)}
  {const rows = $derived(components.filter((each) => each.kind === kind))}
  {#if rows.length > 0}
    <div class="card">
      <table aria-label="{capital(kind)}s">
        <thead class="soft small">
          <tr><th>{capital(kind)}</th><th>State</th><th class="wide">Last check</th><th class="wide">Last success</th></tr>
        </thead>
        <tbody>
          {#each rows as row (row.name)}
            <tr>
              <td>
                <button class="opens" onclick={() => nav.open({ type: 'component', kind, name: row.name })}>
                  <strong>{row.name}</strong>
                  <span class="soft small">{row.type}</span>
                </button>
                <p class="soft small">{heading(note(row))}</p>
                <p class="narrow soft small">Last success: <Ago time={row.last_success} /></p>
              </td>
              <td><Badge {...COMPONENT_STATES[row.state]} /></td>
              <td class="wide soft small"><Ago time={row.last_check} /></td>
              <td class="wide soft small"><Ago time={row.last_success} /></td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {/if}
{/each}

<ul class="row wrap soft" aria-label="Waybill’s own parts">
  {#each components.filter((each) => each.kind === 'system') as { name, state } (name)}
    {const { tone, label } = $derived(COMPONENT_STATES[state])}
    <li>
      <Badge {tone} label={SYSTEM[name] ?? capital(name)} />
      <span class={state === 'running' ? 'unseen' : 'small'}>({label.toLowerCase()})</span>
    </li>
  {/each}
</ul>

<style>
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }
  th {
    font-weight: normal;
    text-align: start;
  }
  th + th {
    width: 104px;
  }
  th,
  td {
    padding: 7px 0 7px 14px;
  }
  td {
    border-top: 1px solid var(--line);
  }
  ul {
    gap: 4px 18px;
    padding: 0 14px;
  }
  @media (max-width: 720px) {
    .wide { display: none; }
  }
  @media (min-width: 721px) {
    .narrow { display: none; }
  }
</style>
