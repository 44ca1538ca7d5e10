<!-- An action on a file or folder. `run` answers with what it did. -->
<script lang="ts">
  import Labelled from '../form/Labelled.svelte';
  import { Task } from '../lib/live.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';

  interface Props {
    label: string;
    help: string;
    verb: string;
    run: (path: string) => Promise<string>;
  }

  let { label, help, verb, run }: Props = $props();

  const task = new Task();
  let path = $state('');
  let result = $state('');

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    result = '';
    void task.run(async () => (result = await run(path.trim())));
  }
</script>

<form class="tight" {onsubmit}>
  <Labelled {label} {help}>
    {#snippet children(ties)}
      <div class="row">
        <input {...ties} spellcheck="false" bind:value={path} />
        <button class="button" disabled={path.trim() === ''} aria-disabled={task.busy}>{verb}</button>
      </div>
    {/snippet}
  </Labelled>
  <Failure error={task.error} />
  {#if result}<Callout tone="good"><p>{result}</p></Callout>{/if}
</form>
