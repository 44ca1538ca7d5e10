<!-- The ways out of a configuration that cannot be used: correct its text, or go back to the last good one. -->
<script lang="ts">
  import type { InvalidFile, Problem } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { sentence } from '../lib/format';
  import { Live, Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Failure from '../parts/Failure.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import Prose from '../parts/Prose.svelte';
  import FileEditor from './FileEditor.svelte';

  let { problem, isListed }: { problem: Problem; isListed: boolean } = $props();

  const task = new Task();
  const file = new Live(['configuration', 'status'], () => ask({ type: 'invalid_file' }));
  // Each keeps the file as the person saw it, so that a change made meanwhile is a conflict.
  let editing = $state.raw<InvalidFile>();
  let reverting = $state.raw<InvalidFile>();
  let kept = $state<string | null>(null);

  const verb = ({ has_last_good }: InvalidFile) => (has_last_good ? 'Go back to the last good one' : 'Start with a new one');
</script>

{#if editing}
  <FileEditor opened={editing} cause={problem.cause} onclose={() => (editing = undefined)} />
{:else if isListed}
  <p>{sentence(problem.consequence)} {problem.safe}</p>
  <Loaded live={file}>
    {#snippet children(invalid)}
      {#if invalid}
        <p class="quote"><Prose text={problem.cause} /></p>
        <div class="row wrap">
          {#if invalid.text !== null}
            <button class="button primary" onclick={() => (editing = invalid)}>Fix the text…</button>
          {/if}
          <button class="button" onclick={() => (reverting = invalid)}>{verb(invalid)}…</button>
          <Button class="quiet" {task} run={desktop.openConfig}>Open the file</Button>
        </div>
        {#if invalid.text !== null}<p class="soft small">The text shows any password that is written in the file.</p>{/if}
        <Failure error={task.error} />
      {/if}
    {/snippet}
  </Loaded>
{/if}
{#if kept}<p>The file with the mistake is kept as <code>{kept}</code>.</p>{/if}

{#if reverting}
  {const { revision, has_last_good } = $derived(reverting)}
  <Confirm
    title="{verb(reverting)}?"
    verb={has_last_good ? 'Go back' : 'Start anew'}
    run={async () => (kept = await ask({ type: 'revert_file', revision }))}
    onclose={() => (reverting = undefined)}
  >
    <p>
      {#if has_last_good}The file becomes the configuration that is running now.
      {:else}No configuration has worked since Waybill started. The new one has none of your sources, destinations and rules. The history and unsent messages stay.{/if}
    </p>
    <p>What the file holds now is kept beside it, under another name.</p>
  </Confirm>
{/if}
