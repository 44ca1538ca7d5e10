<!-- A first sync fires nothing, so the newest entry is offered as proof that the automation works. -->
<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { ask } from '../lib/api';
  import { sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { itemBadge, itemTitle } from '../lib/words';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Step from '../parts/Step.svelte';
  import Steps from '../parts/Steps.svelte';

  let { source }: { source: string } = $props();

  const hub = useHub();
  const task = new Task();
  const items = new Live(['items', 'jobs'], () => ask({ type: 'items', query: { source, limit: 200 } }));
  const date = (item: ItemView) => Date.parse(item.time ?? item.received);
  const newest = $derived(items.value?.filter((item) => item.has_content).toSorted((a, b) => date(b) - date(a))[0]);
  const synced = $derived(
    hub.status.components.some((each) => each.kind === 'source' && each.name === source && each.last_success),
  );
  const badge = $derived(newest && newest.state !== 'baseline' ? itemBadge(newest) : undefined);
  const problem = $derived(hub.status.problems[0]);
</script>

<div class="card">
  <Steps>
    <Step title="Following {source}" tone={synced ? 'good' : 'wait'}>
      <p class="soft">
        {synced
          ? 'What the feed already holds stays quiet. Each new entry becomes a notification.'
          : 'Reading the feed…'}
      </p>
    </Step>
    <Step title="See it work" tone={badge?.tone}>
      {#if newest}
        <p class="quote">{itemTitle(newest)}</p>
        {#if badge}
          <p role="status">
            {badge.label}.
            <button class="link" onclick={() => nav.open({ type: 'item', id: newest.id })}>See its way</button>
          </p>
        {:else}
          <div>
            <Button class="primary" {task} run={() => ask({ type: 'replay', items: [newest.id] })}>
              Notify me of this entry
            </Button>
          </div>
        {/if}
      {:else if synced}
        <p class="soft">The feed has no entries yet.</p>
      {/if}
      <Failure error={task.error ?? items.error} />
    </Step>
  </Steps>
</div>
{#if problem}<Callout tone="warn"><p>{sentence(problem.cause)} {problem.remedy}</p></Callout>{/if}
<div class="row">
  <button class={['button', { primary: badge }]} onclick={() => nav.go('status')}>Done</button>
  <p class="soft small">Close this window whenever you like: Waybill stays in the tray.</p>
</div>

<style>
  .card {
    padding: 18px;
  }
</style>
