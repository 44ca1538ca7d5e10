<!-- The held items of a source, or the unsent messages of a destination. -->
<script lang="ts">
  import type { ComponentRef } from '../generated/types';
  import { DISMISS } from '../review/decisions';
  import ItemReview from '../review/ItemReview.svelte';
  import JobList from '../review/JobList.svelte';
  import { UNDELIVERED } from './ending';

  let { component }: { component: ComponentRef } = $props();

  const UNFINISHED = UNDELIVERED.filter((state) => state !== 'dismissed' && state !== 'dropped');
</script>

{#if component.kind === 'destination'}
  <JobList query={{ destination: component.name, states: UNFINISHED }} all={[DISMISS]} />
{:else}
  <ItemReview query={{ source: component.name, state: 'held' }} />
{/if}
