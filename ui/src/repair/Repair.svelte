<!-- One problem, from its cause to its end. It keeps the problem as it was opened, since fixing makes it vanish. -->
<script lang="ts">
  import type { Problem } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { heading, sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Prose from '../parts/Prose.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import DroppedItems from '../review/DroppedItems.svelte';
  import JobList from '../review/JobList.svelte';
  import Allowlist from '../settings/Allowlist.svelte';
  import { actionLabel, directRequest, holdingRule, repaired } from './actions';
  import RestoreAccess from './RestoreAccess.svelte';

  let { problem }: { problem: Problem } = $props();

  const hub = useHub();
  const task = new Task();
  const action = $derived(problem.action);
  const request = $derived(directRequest(action));
  const component = $derived(repaired(action));
  const rule = $derived(holdingRule(problem));
  const listed = $derived(hub.status.problems.find(({ id }) => id === problem.id));
  // A problem can end by turning into another one, which is no success.
  const successor = $derived(
    hub.status.problems.find(({ affects }) =>
      affects.some(({ kind, name }) => problem.affects.some((each) => each.kind === kind && each.name === name)),
    ),
  );
  // A retry takes the problem off the status before anything has been delivered.
  let pending = $state(false);
  const over = $derived(!listed && (successor !== undefined || !pending));
  let asidePath = $state<string>();
</script>

<Sheet title={heading(problem.cause).replaceAll('`', '')} onclose={() => nav.close()}>
  {#if !over}<p>{sentence((listed ?? problem).consequence)} {problem.safe}</p>{/if}
  {#if problem.detail && !over}<p class="quote mono">{problem.detail}</p>{/if}

  {#if component}
    <RestoreAccess {problem} {component} {over} onpending={(now) => (pending = now)} />
  {:else}
    {#if !over}<p class="soft"><Prose text={problem.remedy} /></p>{/if}
    {#if rule}
      <JobList {rule} states={['on_hold']} />
    {:else if action?.type === 'review_doubts'}
      <JobList destination={action.destination} states={['in_doubt']} />
    {:else if action?.type === 'review_items'}
      <DroppedItems source={action.source ?? undefined} />
    {:else if action?.type === 'allow'}
      <Allowlist source={action.source} />
    {:else if asidePath}
      <p>The damaged file is kept as <code>{asidePath}</code>.</p>
    {:else if action?.type === 'set_aside' && !over}
      <p>
        Waybill keeps the damaged file under another name and starts an empty one.
        {action.store === 'queue'
          ? 'Items whose messages were in it are then listed as unaccounted, for you to replay or dismiss.'
          : 'The history starts afresh, and what your sources hold now counts as already there.'}
      </p>
      <div>
        <Button
          class="primary"
          {task}
          run={async () => (asidePath = await ask({ type: 'set_aside', store: action.store }))}
        >
          Set it aside and start a new one
        </Button>
      </div>
    {:else if action?.type === 'open_config' && !over}
      <div class="row">
        <Button class="primary" {task} run={desktop.openConfig}>Open the file</Button>
        <code class="soft">{hub.configuration.path}</code>
      </div>
    {:else if action && request && !over}
      <div><Button class="primary" {task} run={() => ask(request)}>{actionLabel(action)}</Button></div>
    {/if}
  {/if}

  <Failure error={task.error} />
  {#if over}
    <Callout tone={successor ? 'warn' : 'good'}>
      <div class="row">
        <p class="grow">{successor ? `Not finished yet. ${sentence(successor.cause)}` : 'This problem is over.'}</p>
        <button class="button" onclick={() => (successor ? nav.go('status') : nav.close())}>
          {successor ? 'Show status' : 'Done'}
        </button>
      </div>
    </Callout>
  {/if}
</Sheet>
