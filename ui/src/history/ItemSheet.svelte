<!-- An item's history: when it was saved, the allowlist, each rule, and each job with its attempts. -->
<script lang="ts">
  import { ask } from '../lib/api';
  import { moment, sentence, shorten } from '../lib/format';
  import { Live } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { itemBadge, itemTitle } from '../lib/words';
  import Callout from '../parts/Callout.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import HubText from '../parts/HubText.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import Step from '../parts/Step.svelte';
  import Steps from '../parts/Steps.svelte';
  import { canReplay } from '../review/decisions';
  import ItemActions from '../review/ItemActions.svelte';
  import ItemDetail from '../review/ItemDetail.svelte';
  import LastDecision from '../review/LastDecision.svelte';
  import VerdictDetail from '../rules/VerdictDetail.svelte';
  import { VERDICTS } from '../rules/verdicts';
  import ItemContent from './ItemContent.svelte';
  import JobStep from './JobStep.svelte';

  let { id }: { id: string } = $props();

  const why = new Live(['items', 'jobs'], () => ask({ type: 'why', id }));
  const title = $derived(why.value ? itemTitle(why.value.item) : 'Item');
</script>

<Sheet title={shorten(title, 120)} onclose={() => nav.close()}>
  <Loaded live={why}>
    {#snippet children({ item, allowlist, rules, jobs, error })}
      {const badge = $derived(itemBadge(item))}
      {const isTurnedAway = $derived(item.reason === 'not_allowed')}
      <ItemContent {item} />
      <Steps>
        <Step title="Saved from {item.source}" tone="good"><p class="soft">{moment(item.received)}</p></Step>
        <Step
          title="Allowlist"
          tone={isTurnedAway || item.state === 'baseline' ? 'off' : item.state === 'held' ? 'wait' : 'good'}
        >
          <p class="soft"><HubText text={sentence(allowlist)} about={{ kind: 'source', name: item.source }} /></p>
        </Step>
        {#each rules as verdict (verdict.rule)}
          {const { phrase, tone } = $derived(VERDICTS[verdict.result])}
          <Step title="Rule “{verdict.rule}” {phrase}" {tone}><VerdictDetail {verdict} /></Step>
        {/each}
        {#each jobs as job (job.id)}<JobStep {job} />{/each}
        {#if item.state !== 'queued' || canReplay(item)}
          <Step title={badge.label} tone={badge.tone}>
            <!-- The verdicts above already say why no rule took it. -->
            {#if item.detail && !(item.state === 'unmatched' && rules.length > 0)}
              <p class="soft"><ItemDetail {item} /></p>
            {/if}
            <ItemActions {item} />
          </Step>
        {/if}
      </Steps>
      {#if error}<Callout tone="warn"><p>Its messages cannot be shown. {sentence(error)}</p></Callout>{/if}
    {/snippet}
  </Loaded>
  <LastDecision />
</Sheet>
