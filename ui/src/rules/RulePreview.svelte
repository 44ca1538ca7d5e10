<!-- What a rule would do with recent items. It sends and runs nothing. -->
<script lang="ts">
  import type { Preview, RuleDefinition } from '../generated/types';
  import { ask } from '../lib/api';
  import { sentence, shorten } from '../lib/format';
  import { debounced, Live } from '../lib/live.svelte';
  import { HOLDS, itemTitle, type Badge as BadgeLook } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import Callout from '../parts/Callout.svelte';
  import Message from '../parts/Message.svelte';
  import { describe } from './conditions';
  import VerdictDetail from './VerdictDetail.svelte';
  import { caption, isTaken, tally, VERDICTS } from './verdicts';

  /** The saved name gives the draft its place among the rules, which decides whether an earlier `stop` applies. */
  let { rule, savedName }: { rule: RuleDefinition; savedName?: string } = $props();

  const RECENT = 20;
  const LONGEST_TEXT = 400;

  const draft = debounced(() => rule);
  const live = new Live(['items', 'configuration'], () => {
    const name = savedName ?? (draft.value.name || 'draft');
    return ask({ type: 'preview_rule', draft: { ...draft.value, name }, limit: RECENT });
  });

  const badge = (preview: Preview): BadgeLook =>
    preview.allowed ? VERDICTS[preview.result] : { tone: 'off', label: 'Not allowed' };
</script>

{#if live.error}
  <Callout tone="warn"><p>{sentence(live.error.message)}</p></Callout>
{:else if live.value?.length === 0}
  <p class="soft">No recent items to try it on yet.</p>
{:else if live.value}
  <p class="soft" role="status">
    {#if rule.enabled === false}The rule is switched off. If it were on:{/if}
    {tally(live.value)}
  </p>
  <ul class="card list small">
    {#each live.value.toSorted((a, b) => Number(isTaken(b)) - Number(isTaken(a))) as preview (preview.item.id)}
      <li class="tight">
        <div class="row">
          <span class={['grow clip', { soft: !isTaken(preview) }]}>{itemTitle(preview.item)}</span>
          <Badge {...badge(preview)} />
        </div>
        <!-- The form above already shows the whole condition. -->
        {#if preview.result === 'not_matched'}
          {#if preview.failed_part}<p class="soft">Does not hold: {describe(preview.failed_part)}</p>{/if}
        {:else if preview.result !== 'matched'}
          <VerdictDetail verdict={preview} />
        {/if}
        {#each preview.messages as message, index (index)}
          {const { hold, recipient, not_sent, title, parts, html, files } = $derived(message)}
          <div class="message tight">
            <div class="row">
              <span class="grow soft">{caption(message)}</span>
              {#if hold}<Badge {...HOLDS[hold]} />{/if}
            </div>
            {#if not_sent}<p class="soft">{sentence(not_sent)}</p>{/if}
            <Message {recipient} {title} parts={parts.map((part) => shorten(part, LONGEST_TEXT))} {html} {files} />
          </div>
        {/each}
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul > li {
    gap: 4px;
    padding: 6px 12px;
  }
  .message {
    gap: 2px;
    margin-bottom: 2px;
    padding-left: 10px;
    border-left: 2px solid var(--line);
  }
</style>
