<!-- Leads to the rules that these jobs' remedies ask a person to change. -->
<script lang="ts">
  import type { JobView } from '../generated/types';
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { blamesRule } from './decisions';

  let { jobs }: { jobs: JobView[] } = $props();

  const hub = useHub();
  const rules = $derived(hub.configuration.rules.filter(({ name }) => jobs.some((job) => job.rule === name && blamesRule(job))));
</script>

{#each rules as { name } (name)}
  <div><button class="link" onclick={() => nav.open({ type: 'rule', name })}>Change the rule “{name}”</button></div>
{/each}
