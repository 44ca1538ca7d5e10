<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Task } from '../lib/live.svelte';
  import Button from './Button.svelte';
  import Failure from './Failure.svelte';
  import Sheet from './Sheet.svelte';

  interface Props {
    title: string;
    verb: string;
    run: () => Promise<unknown>;
    onclose: () => void;
    children: Snippet;
  }

  let { title, verb, run, onclose, children }: Props = $props();
  const task = new Task();
</script>

<Sheet {title} narrow {onclose}>
  {@render children()}
  <Failure error={task.error} />
  <div class="row">
    <span class="grow"></span>
    <button type="button" class="button" onclick={onclose}>Cancel</button>
    <Button class="danger" {task} run={() => run().then(onclose)}>{verb}</Button>
  </div>
</Sheet>
