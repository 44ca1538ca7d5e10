<script lang="ts">
  import { ask } from '../lib/api';
  import { now } from '../lib/clock';
  import { heading } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import { LEVELS } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import Page from '../parts/Page.svelte';
  import Chart from './Chart.svelte';
  import Components from './Components.svelte';
  import ProblemCard from './ProblemCard.svelte';

  const hub = useHub();
  const { summary, level, paused, problems, notices, components } = $derived(hub.status);
  const today = $derived(new Date(now()).toDateString());
  const chart = new Live(['items', 'jobs'], () => {
    // Read so that the chart also moves on at midnight.
    void today;
    return ask({ type: 'chart' });
  });
  const task = new Task();
</script>

<Page title={heading(summary)} icon={LEVELS[level].tone}>
  {#snippet actions()}
    <Button {task} run={() => ask({ type: 'set_paused', paused: !paused })}>{paused ? 'Resume' : 'Pause'}</Button>
  {/snippet}
  <Failure error={task.error} />

  {#if problems.length > 0}
    <section class="tight" aria-label="Problems">
      {#each problems as problem (problem.id)}<ProblemCard {problem} />{/each}
    </section>
  {/if}

  {#if notices.length > 0}
    <ul class="card list" aria-label="Notices">
      {#each notices as notice (notice.id)}
        <li class="row">
          <p class="grow">
            {#if notice.source}<strong>{notice.source}:</strong>{/if}
            {notice.text}
            <span class="soft small">· <Ago time={notice.at} /></span>
          </p>
          <Button class="quiet" {task} run={() => ask({ type: 'dismiss', ids: [notice.id] })}>Dismiss</Button>
        </li>
      {/each}
    </ul>
  {/if}

  <section class="tight">
    <h2>Last 30 days</h2>
    <div class="card padded">
      {#if chart.error}<p class="soft">The chart cannot be drawn just now: {chart.error.message}</p>
      {:else if chart.value}<Chart days={chart.value} />{/if}
    </div>
  </section>

  <Components {components} />
</Page>
