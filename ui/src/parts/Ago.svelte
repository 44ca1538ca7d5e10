<script lang="ts">
  import { now } from '../lib/clock';
  import { moment, relative } from '../lib/format';

  let { time }: { time: string | null } = $props();
</script>

{#if time}<time datetime={time} title={moment(time)}>{relative(time, now())}</time>{:else}not yet{/if}

<style>
  time {
    white-space: nowrap;
  }
</style>
