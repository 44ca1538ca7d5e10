<script lang="ts">
  import type { FileEdit, RuleDefinition } from '../generated/types';
  import { ask } from '../lib/api';
  import { count } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Badge from '../parts/Badge.svelte';
  import { matches } from '../parts/choices';
  import Empty from '../parts/Empty.svelte';
  import Failure from '../parts/Failure.svelte';
  import Icon from '../parts/Icon.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import Gallery from '../recipes/Gallery.svelte';
  import SettingsPage from '../settings/SettingsPage.svelte';
  import MoveButtons from './MoveButtons.svelte';
  import { summarize } from './summary';

  const LONGEST_SHORT_LIST = 8;
  const hub = useHub();
  const task = new Task();
  const summaries = new Live(['jobs', 'configuration'], () => ask({ type: 'rules' }));
  const rules = $derived(hub.configuration.rule_definitions);
  let search = $state('');
  let browsing = $state(false);

  const edit = (change: FileEdit, remark: string) =>
    task.run(async () => {
      await ask({ type: 'edit_file', revision: hub.configuration.revision, edits: [change] });
      nav.say(remark);
    });

  const move = ({ name }: RuleDefinition, to: number) =>
    edit({ type: 'move_rule', name, to }, `“${name}” is now rule ${to + 1} of ${rules.length}`);

  /** The box shows what is saved, so it changes only when that has. */
  function toggle(event: Event, rule: RuleDefinition) {
    event.preventDefault();
    const wasOff = rule.enabled === false;
    const change: FileEdit = { type: 'save_rule', replaces: rule.name, rule: { ...rule, enabled: wasOff ? null : false } };
    void edit(change, `Switched “${rule.name}” ${wasOff ? 'on' : 'off'}`);
  }
</script>

<SettingsPage title="Rules" lead="Tried from the top.">
  {#snippet actions()}
    <button class="button" onclick={() => (browsing = true)}>Recipes</button>
    <button class="button primary" onclick={() => nav.open({ type: 'rule' })}>
      <Icon name="add" size={14} />Add rule
    </button>
  {/snippet}
  <Failure error={task.error} />
  {#if rules.length > LONGEST_SHORT_LIST || search}
    <input type="search" aria-label="Search rules" placeholder="Search" bind:value={search} />
  {/if}
  {#if rules.length > 0}
    <ul class="card list">
      {#each rules as rule, index (rule.name)}
        {const summary = $derived(summarize(rule, hub.configuration.sources))}
        {const done = $derived(summaries.value?.find(({ name }) => name === rule.name))}
        {#if matches(search, [rule.name, summary, ...rule.from])}
          <li class="row">
            <input type="checkbox" aria-label="{rule.name} is on" checked={rule.enabled !== false} onclick={(event) => toggle(event, rule)} />
            <button class="entry grow" onclick={() => nav.open({ type: 'rule', name: rule.name })}>
              <strong>{rule.name}</strong>
              <span class="soft small">{summary}</span>
              {#if done?.last_match}
                <span class="soft small">{count(done.matched, 'match', 'matches')}, the last <Ago time={done.last_match} /></span>
              {/if}
            </button>
            {#if rule.enabled === false}<Badge {...COMPONENT_STATES.disabled} />{/if}
            {#if !search}<MoveButtons what={rule.name} {index} length={rules.length} move={(to) => move(rule, to)} />{/if}
          </li>
        {/if}
      {/each}
    </ul>
  {:else}
    <Empty icon="rules" title="No rules yet">A rule takes items from a source and sends them to a destination.</Empty>
  {/if}
</SettingsPage>

{#if browsing}
  <Sheet title="Recipes" changed={false} onclose={() => (browsing = false)}><Gallery ondone={() => (browsing = false)} /></Sheet>
{/if}

<style>
  ul.list > li.row {
    gap: 2px;
    padding: 0 8px 0 14px;
  }
  .entry {
    display: flex;
    flex-direction: column;
    padding-inline: 10px;
  }
</style>
