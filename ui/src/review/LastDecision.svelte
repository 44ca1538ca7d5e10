<!-- Reports the last decision that was made on this page or sheet. It comes last, so that it moves no row. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import { ask } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import { decided, here } from './decided.svelte';

  const place = here();
  const last = $derived(decided.last?.place === place ? decided.last : undefined);
  // Each decision has a task of its own, so that a failed Undo is not shown beside the next.
  const task = $derived(last && new Task());

  async function undo(ids: string[]) {
    await ask({ type: 'undo', ids });
    decided.report('Undone.');
  }

  onDestroy(() => {
    if (decided.last?.place === place) decided.last = undefined;
  });
</script>

<div class={last ? 'bar card tight' : 'unseen'}>
  <div class="row">
    <p class="grow" role="status">{last?.report}</p>
    {#if task && last?.undoable.length}<Button {task} run={() => undo(last.undoable)}>Undo</Button>{/if}
  </div>
  <Failure error={task?.error} />
</div>

<style>
  .bar {
    position: sticky;
    bottom: 8px;
    padding: 6px 8px 6px 14px;
    border-color: var(--edge);
    box-shadow: 0 2px 10px rgb(0 0 0 / 18%);
  }
  .row {
    min-height: 28px;
  }
  :global(main):has(.bar) {
    scroll-padding-bottom: 64px;
  }
</style>
