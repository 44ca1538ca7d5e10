<!-- When a rule's messages go, and how many. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import Labelled from '../form/Labelled.svelte';
  import type { RuleDefinition } from '../generated/types';
  import { LABELS, type ErrorAt } from './mistakes';
  import { dailyTime } from './way';

  let { form = $bindable(), errorAt }: { form: RuleDefinition; errorAt: ErrorAt } = $props();

  const FIRST_SCHEDULE = '0 8 * * *';
  const HOURS = Array.from({ length: 24 }, (_, hour) => `0 ${hour} * * *`);

  let mode = $state(untrack(() => (!form.digest ? 'off' : HOURS.includes(form.digest) ? 'daily' : 'cron')));

  function choose(next: string) {
    mode = next;
    if (next === 'off') form.digest = null;
    else if (!form.digest || (next === 'daily' && !HOURS.includes(form.digest))) form.digest = FIRST_SCHEDULE;
  }
</script>

<div data-key="digest">
  <Labelled label={LABELS.digest} error={errorAt('digest')} help={mode === 'cron' ? 'A cron schedule: minute, hour, day, month and weekday.' : undefined}>
    {#snippet children(ties)}
      <div class="row">
        <select {...ties} bind:value={() => mode, choose}>
          <option value="off">None: send each item at once</option>
          <option value="daily">One message a day</option>
          <option value="cron">On another schedule</option>
        </select>
        {#if mode === 'daily'}
          <select class="fit" aria-label="Time of the digest" bind:value={form.digest}>
            {#each HOURS as cron (cron)}<option value={cron}>{dailyTime(cron)}</option>{/each}
          </select>
        {:else if mode === 'cron'}
          <input class="mono" aria-label="Schedule" spellcheck="false" bind:value={form.digest} />
        {/if}
      </div>
    {/snippet}
  </Labelled>
</div>
<Labelled label={LABELS.limit} optional error={errorAt('limit')} help="100/1h passes 100 matches in any hour. More than that wait for you, so a loop or a flood does no harm.">
  {#snippet children(ties)}<input {...ties} placeholder="No limit" spellcheck="false" bind:value={form.limit} />{/snippet}
</Labelled>
