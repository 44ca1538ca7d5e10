<!-- What a rule would do with recent items. It sends and runs nothing. -->
<script lang="ts">
  import type { Preview, RequestError, RuleDefinition } from '../generated/types';
  import { sentence, shorten } from '../lib/format';
  import { HOLDS, itemTitle, type Badge as BadgeLook } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import Callout from '../parts/Callout.svelte';
  import Message from '../parts/Message.svelte';
  import { describe } from './conditions';
  import { worded } from './mistakes';
  import VerdictDetail from './VerdictDetail.svelte';
  import { caption, isTaken, tally, VERDICTS } from './verdicts';

  let { rule, previews, error }: { rule: RuleDefinition; previews?: Preview[]; error?: RequestError } = $props();

  const MOST_SHOWN = 20;
  const LONGEST_TEXT = 400;

  const badge = (preview: Preview): BadgeLook =>
    preview.allowed ? VERDICTS[preview.result] : { tone: 'off', label: 'Not allowed' };
</script>

{#if error}
  <Callout tone="warn"><p>{worded(error.message)}</p></Callout>
{:else if previews?.length === 0}
  <p class="soft">No recent items to try it on yet.</p>
{:else if previews}
  <p class="soft" role="status">
    {#if rule.enabled === false}The rule is switched off. If it were on:{/if}
    {#if rule.to.length > 0 || rule.then.length > 0}{tally(previews)}{:else}Choose a destination to see the messages.{/if}
  </p>
  <ul class="card list small">
    {#each previews.toSorted((a, b) => Number(isTaken(b)) - Number(isTaken(a))).slice(0, MOST_SHOWN) as preview (preview.item.id)}
      <li class="tight">
        <div class="row">
          <span class={['grow clip', { soft: !isTaken(preview) }]}>{itemTitle(preview.item)}</span>
          <Badge {...badge(preview)} />
        </div>
        <!-- The form already shows the whole condition. -->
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
{:else}
  <p class="soft">Choose a source to try the rule on recent items.</p>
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
