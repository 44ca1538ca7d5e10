<!-- An item's whole way: saved, the allowlist, each rule, each attempt. -->
<script lang="ts">
  import { ask } from '../lib/api';
  import { moment, sentence } from '../lib/format';
  import { Live } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { itemBadge, itemTitle, JOB_STATES, OUTCOMES, VERDICTS } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Callout from '../parts/Callout.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import Step from '../parts/Step.svelte';
  import Steps from '../parts/Steps.svelte';
  import ItemActions from '../review/ItemActions.svelte';
  import JobActions from '../review/JobActions.svelte';
  import { describe } from '../rules/conditions';
  import ItemContent from './ItemContent.svelte';

  let { id }: { id: string } = $props();

  const why = new Live(() => ask({ type: 'why', id }));
  const title = $derived(why.value ? itemTitle(why.value.item) : 'Item');
</script>

<Sheet title={title.length > 120 ? `${title.slice(0, 120)}…` : title} onclose={() => nav.close()}>
  <Loaded live={why}>
    {#snippet children({ item, allowlist, rules, jobs, error })}
      {const badge = $derived(itemBadge(item))}
      {const refused = $derived(item.reason === 'not_allowed')}
      <ItemContent {item} />
      <Steps>
        <Step title="Saved from {item.source}" tone="good"><p class="soft">{moment(item.received)}</p></Step>
        <Step
          title="Allowlist"
          tone={refused || item.state === 'baseline' ? 'off' : item.state === 'held' ? 'wait' : 'good'}
        >
          <p class="soft">{sentence(allowlist)}</p>
        </Step>
        {#each rules as { rule, result, detail } (rule)}
          <Step title="Rule “{rule}” {VERDICTS[result].label.toLowerCase()}" tone={VERDICTS[result].tone}>
            {#if detail}<p class="soft">{describe(detail)}</p>{/if}
          </Step>
        {/each}
        {#each jobs as job (job.id)}
          <Step
            title="To {job.destination}: {JOB_STATES[job.state].label.toLowerCase()}"
            tone={JOB_STATES[job.state].tone}
          >
            {#if job.history.length > 0}
              <ol class="card list small" aria-label="Attempts">
                {#each job.history as attempt, index (index)}
                  <li>
                    <p><strong>{OUTCOMES[attempt.outcome]}</strong> <span class="soft">{moment(attempt.at)}</span></p>
                    <p class="mono">{attempt.reply}</p>
                  </li>
                {/each}
              </ol>
            {:else if job.error}
              <p>{sentence(job.error)}</p>
            {/if}
            {#if job.remedy && !job.finished}<p class="soft">{job.remedy}</p>{/if}
            {#if job.next_attempt}<p class="soft">Goes <Ago time={job.next_attempt} />.</p>{/if}
            {#if job.digest}
              {const digest = $derived(job.digest)}
              <div>
                <button class="link" onclick={() => nav.open({ type: 'waybill', id: digest })}>Show its digest</button>
              </div>
            {/if}
            {#if job.text}<details>
                <summary>Message</summary>
                <p class="quote">{job.text}</p>
              </details>{/if}
            <JobActions {job} />
          </Step>
        {/each}
        {#if item.state !== 'queued'}
          <Step title={badge.label} tone={badge.tone}>
            {#if item.detail}<p class="soft">{sentence(item.detail)}</p>{/if}
            <ItemActions {item} />
          </Step>
        {/if}
      </Steps>
      {#if error}<Callout tone="warn"><p>Its messages cannot be shown. {sentence(error)}</p></Callout>{/if}
    {/snippet}
  </Loaded>
</Sheet>
