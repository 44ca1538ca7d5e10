<!-- Runs an action as a task. While that is busy it keeps the focus, which a disabled button would lose. -->
<script lang="ts">
  import type { HTMLButtonAttributes } from 'svelte/elements';
  import type { Task } from '../lib/live.svelte';

  interface Props extends HTMLButtonAttributes {
    task: Task;
    run: () => Promise<unknown>;
  }

  let { task, run, class: kind, children, ...rest }: Props = $props();
</script>

<button type="button" class={['button', kind]} aria-disabled={task.busy} onclick={() => task.run(run)} {...rest}>
  {@render children?.()}
</button>
