<script lang="ts">
  import type { StoreName } from '../generated/types';
  import { ask } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';

  let { store, isListed }: { store: StoreName; isListed: boolean } = $props();

  const task = new Task();
  let path = $state<string>();
</script>

{#if path}
  <p>The damaged file is kept as <code>{path}</code>.</p>
{:else if isListed}
  <p>
    Waybill keeps the damaged file under another name and starts an empty one.
    {store === 'queue'
      ? 'It then no longer knows which items were delivered, and lists them for you to dismiss or replay.'
      : 'The history starts afresh, and what your sources hold now counts as already there.'}
  </p>
  <div>
    <Button class="primary" {task} run={async () => (path = await ask({ type: 'set_aside', store }))}>
      Set it aside and start a new one
    </Button>
  </div>
{/if}
<Failure error={task.error} />
