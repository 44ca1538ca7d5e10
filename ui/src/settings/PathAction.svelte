<!-- An action on a file or folder. `run` answers with what it did. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import ChooseButton from '../form/ChooseButton.svelte';
  import Labelled from '../form/Labelled.svelte';
  import { Refusal, type PathKind } from '../lib/api';
  import { sentence } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import Callout from '../parts/Callout.svelte';

  interface Props {
    label: string;
    help: string;
    verb: string;
    kind: PathKind;
    run: (path: string) => Promise<string>;
    /** Follows what it did. */
    children?: Snippet;
  }

  let { label, help, verb, kind, run, children: next }: Props = $props();

  const WHOLE_PATH = /^(~$|~?[/\\]|[a-z]:[/\\])/i;
  const task = new Task();
  let path = $state('');
  let result = $state('');

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    result = '';
    void task.run(async () => {
      // The app's working folder is nothing that a person could know.
      if (!WHOLE_PATH.test(path.trim())) throw new Refusal('invalid', 'Choose it, or type its full path');
      result = await run(path.trim());
    });
  }
</script>

<form class="tight" {onsubmit}>
  <Labelled {label} {help} error={task.error && `${sentence(task.error.message)} ${task.error.remedy ?? ''}`}>
    {#snippet children(ties)}
      <div class="row">
        <input {...ties} spellcheck="false" bind:value={path} />
        <ChooseButton {label} {kind} onchosen={(chosen) => (path = chosen)} />
        <button class="button" aria-disabled={task.busy}>{verb}</button>
      </div>
    {/snippet}
  </Labelled>
  {#if result}<Callout tone="good"><p>{result}</p>{@render next?.()}</Callout>{/if}
</form>
