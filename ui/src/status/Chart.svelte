<script lang="ts">
  import type { ChartDay } from '../generated/types';
  import { day, number } from '../lib/format';
  import { silences, type Silence } from './silence';

  let { days }: { days: ChartDay[] } = $props();

  const SERIES = ['delivered', 'refused', 'dropped', 'unknown'] as const;

  const highest = $derived(Math.max(1, ...days.map((each) => each.delivered + each.refused + each.dropped + each.unknown)));
  const total = (series: (typeof SERIES)[number]) => days.reduce((sum, each) => sum + each[series], 0);
  const named = $derived(SERIES.filter((series) => series !== 'unknown' || total(series) > 0));
  const describe = (each: ChartDay) => `${day(each.date)}: ${named.map((s) => `${number(each[s])} ${s}`).join(', ')}`;

  // A silence at the very start may only mean that Waybill is new, so it is named without alarm.
  function name({ start, days: length }: Silence): string {
    if (length === days.length) return `Nothing delivered in ${length} days`;
    if (length < 10) return `${length} silent days`;
    const next = days[start + length];
    return start === 0 && next ? `No deliveries before ${day(next.date)}` : `Nothing delivered for ${length} days`;
  }

  const isAlarming = ({ start, days: length }: Silence) => start > 0 || days.slice(0, length).some((day) => day.refused > 0 && day !== days.at(-1));
  const share = (length: number) => `${(100 * length) / days.length}%`;
</script>

<figure class="tight">
  <div class="plot">
    {#each silences(days) as silence (silence.start)}
      <p
        class={['silence small', { alarming: isAlarming(silence) }]}
        style:left={share(silence.start)}
        style:width={share(silence.days)}
      >
        {name(silence)}
      </p>
    {/each}
    {#each days as each (each.date)}
      <div class="day" role="img" aria-label={describe(each)} title={describe(each)}>
        {#each SERIES.filter((series) => each[series] > 0) as series (series)}
          <span class={series} style:height="{(72 * each[series]) / highest}%"></span>
        {/each}
      </div>
    {/each}
  </div>
  <p class="row soft small"><span class="grow">{days[0] && day(days[0].date)}</span>Today</p>
  <figcaption class="row wrap soft small">
    {#each named as series (series)}
      <span class="key row"><i class={series}></i>{number(total(series))} {series}</span>
    {/each}
  </figcaption>
</figure>

<style>
  .plot {
    position: relative;
    display: flex;
    height: 92px;
  }

  .day {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    gap: 1px;
    margin: 0 2px;
    padding-bottom: 1px;
    border-bottom: 2px solid var(--line);
  }

  .day span {
    flex: none;
    min-height: 4px;
    border-radius: 2px;
  }
  .delivered {
    background: var(--bar);
  }
  .refused {
    background: repeating-linear-gradient(135deg, var(--bad) 0 3px, var(--bad-tint) 3px 4.5px);
  }
  .dropped {
    border: 1.5px solid var(--warn);
  }
  .unknown {
    border: 1.5px dotted var(--soft);
  }

  .silence {
    position: absolute;
    inset-block: 0 3px;
    padding-top: 4px;
    border-radius: 6px;
    background: var(--sunk);
    color: var(--soft);
    line-height: 1.2;
    text-align: center;
  }

  .alarming {
    background: var(--warn-tint);
    color: var(--warn);
    font-weight: 600;
  }
  .key {
    gap: 5px;
    margin: 0 4px;
  }
  i {
    width: 10px;
    height: 10px;
    border-radius: 2px;
  }
  figcaption {
    justify-content: center;
    row-gap: 0;
  }
</style>
