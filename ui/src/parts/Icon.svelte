<script lang="ts" module>
  const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';

  const PATHS = {
    good: `${RING}M5.3 8.2l1.9 1.9l3.5-4`,
    warn: 'M8 2.1l6.4 11.3h-12.8zM8 6.6v3M8 11.5v.01',
    bad: 'M5.1 1h5.8l4.1 4.1v5.8l-4.1 4.1h-5.8l-4.1-4.1v-5.8zM7.1 4.2v4.9h1.8v-4.9zM7.1 10.2v1.7h1.8v-1.7z',
    wait: `${RING}M8 4.8v3.4l2.1 1.3`,
    off: `${RING}M5.5 8h5`,
    paused: `${RING}M6.5 5.8v4.4M9.5 5.8v4.4`,
    welcome: 'M3.5 14v-11.5h9l-2 3l2 3h-9',
    status: 'M1.5 8.5h3l2-5.5l3 10l2-4.5h3',
    review: 'M2 9l1.8-6h8.4l1.8 6v4h-12zM2 9h3.5l1 1.7h3l1-1.7h3.5',
    history: 'M3.5 1.75h9v12.5l-2.25-1.3l-2.25 1.3l-2.25-1.3l-2.25 1.3zM6 5.3h4M6 8.3h4',
    sources: 'M1.75 8h8M7 5l3 3l-3 3M9.5 2.5h4v11h-4',
    destinations: 'M6.25 8h8M11.5 5l3 3l-3 3M6.5 2.5h-4v11h4',
    rules: 'M2 3h12l-4.6 5.4v4.1l-2.8 1.3v-5.4z',
    allowlists: 'M8 1.75l5.25 2v4c0 3-2.2 5.3-5.25 6.5c-3.05-1.2-5.25-3.5-5.25-6.5v-4zM5.9 7.9l1.5 1.5l2.7-3',
    general: 'M2 4.5h12M2 11.5h12M5.5 2.5v4M10.5 9.5v4',
    close: 'M4 4l8 8M12 4l-8 8',
    add: 'M8 3v10M3 8h10',
    next: 'M6 4l4 4l-4 4',
  };

  export type IconName = keyof typeof PATHS;
</script>

<script lang="ts">
  let { name, size = 16 }: { name: IconName; size?: number } = $props();
</script>

<svg class={name} width={size} height={size} viewBox="0 0 16 16" aria-hidden="true"><path d={PATHS[name]} /></svg>

<style>
  svg {
    flex: none;
    fill: none;
    stroke: currentcolor;
    stroke-width: 1.35;
    stroke-linecap: round;
    stroke-linejoin: round;
  }

  .good {
    color: var(--good);
  }
  .warn {
    color: var(--warn);
  }
  .bad {
    fill: var(--bad);
    stroke: none;
  }
  .wait,
  .off,
  .paused,
  .next {
    color: var(--soft);
  }
</style>
