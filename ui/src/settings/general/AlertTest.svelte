<!-- Sends a test alert to each destination, and says of each how it went. -->
<script lang="ts">
  import type { RequestError } from '../../generated/types';
  import { ask, toError } from '../../lib/api';
  import { Task } from '../../lib/live.svelte';
  import Button from '../../parts/Button.svelte';
  import Callout from '../../parts/Callout.svelte';
  import Failure from '../../parts/Failure.svelte';

  let { destinations }: { destinations: string[] } = $props();

  const task = new Task();
  let results = $state.raw<{ name: string; error?: RequestError }[]>([]);

  const tryOne = (name: string) =>
    ask({ type: 'test_alert', destination: name }).then(
      () => ({ name }),
      (thrown: unknown) => ({ name, error: toError(thrown) }),
    );

  async function send() {
    results = [];
    results = await Promise.all(destinations.map(tryOne));
  }
</script>

{#if destinations.length > 0}
  <div><Button {task} run={send}>{task.busy ? 'Sending…' : 'Send a test alert'}</Button></div>
  {#each results.filter(({ name }) => destinations.includes(name)) as { name, error } (name)}
    {#if error}<Failure error={{ ...error, message: `The test to ${name} failed: ${error.message}` }} />
    {:else}<Callout tone="good"><p>{name} took the test. See that it reached you.</p></Callout>{/if}
  {/each}
{/if}
