<script lang="ts">
  import { ask } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { newRuleFrom, shortestFrom } from './list';
  import PathAction from './PathAction.svelte';

  const hub = useHub();
  let added = $state.raw<string[]>([]);
  let skipped = $state.raw<string[]>([]);

  async function run(path: string) {
    ({ added, skipped } = await ask({ type: 'import', path }));
    return `Added ${count(added.length, 'feed')}.${added.length > 0 ? ' Their entries go nowhere until a rule reads them.' : ''}`;
  }

  const makeRule = () => nav.open(newRuleFrom(shortestFrom(added, hub.configuration.sources)));
</script>

<details>
  <summary>Import feeds from another reader</summary>
  <PathAction label="OPML file" help="The file that the reader exported. Its folders become tags." verb="Import" kind="file" {run}>
    {#if skipped.length > 0}
      <details open={skipped.length <= 3}>
        <summary>{count(skipped.length, 'feed')} not added</summary>
        <p>{skipped.map(sentence).join('\n')}</p>
      </details>
    {/if}
    {#if added.length > 0}
      <div><button type="button" class="button primary" onclick={makeRule}>Make a rule for them…</button></div>
    {/if}
  </PathAction>
</details>
