<script lang="ts">
  import type { ComponentRef } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { component, ondone }: { component: ComponentRef; ondone: () => void } = $props();

  const starting = new Task();
  let attempt = $state.raw<{ address: string; waiting: Task }>();

  // Each attempt waits by itself, so that one whose browser tab was closed does not hold up the next.
  async function start() {
    const address = await ask({ type: 'sign_in', component });
    attempt = { address, waiting: new Task() };
    void attempt.waiting.run(() => ask({ type: 'await_sign_in', component }).then(ondone));
    await desktop.openLink(address);
  }
</script>

<div class="row">
  <Button class="primary" task={starting} run={start}>Sign in</Button>
  <span class="soft" role="status">{attempt?.waiting.busy ? 'Waiting for you to finish in the browser…' : ''}</span>
</div>
<Failure error={starting.error ?? attempt?.waiting.error} />
{#if attempt?.waiting.busy}
  <details open={starting.error !== undefined}>
    <summary>No browser opened?</summary>
    <input
      readonly
      aria-label="Address to open in a browser"
      value={attempt.address}
      onfocus={(event) => event.currentTarget.select()}
    />
  </details>
{/if}
