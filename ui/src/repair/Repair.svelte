<!-- One problem, from its cause to its end. It follows the problem as that changes, and keeps its last form. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Problem } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { heading, sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import Prose from '../parts/Prose.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { APPROVE, ARRIVED, DISMISS, RELEASE, RESEND } from '../review/decisions';
  import ItemReview from '../review/ItemReview.svelte';
  import JobList from '../review/JobList.svelte';
  import LastDecision from '../review/LastDecision.svelte';
  import Allowlist from '../settings/Allowlist.svelte';
  import { directAction } from './actions';
  import Outcome from './Outcome.svelte';
  import { placesFor, repairOf } from './repairs';
  import RestoreAccess from './RestoreAccess.svelte';
  import SetAside from './SetAside.svelte';
  import Stranded from './Stranded.svelte';

  let { problem: opened }: { problem: Problem } = $props();

  const hub = useHub();
  const task = new Task();
  const listed = $derived(hub.status.problems.find(({ id }) => id === opened.id));
  const isListed = $derived(listed !== undefined);
  const last = { seen: untrack(() => opened) };
  const problem = $derived((last.seen = listed ?? last.seen));

  // Through its text, so that a new status with the same repair reloads no list and resets no form.
  const repairText = $derived(JSON.stringify(repairOf(problem)));
  const repair = $derived(JSON.parse(repairText) as ReturnType<typeof repairOf>);
  const direct = $derived(directAction(problem));
  const places = $derived(placesFor(problem, hub.configuration));
  const isLoop = $derived(problem.id.startsWith('loop:'));
  const isOfFile = $derived(repair.type === 'other' && problem.action?.type === 'open_config');
</script>

<Sheet title={heading(problem.cause).replaceAll('`', '')} onclose={() => nav.close()}>
  {#if isListed}
    <p>{sentence(problem.consequence)} {problem.safe}</p>
    {#if problem.detail}<p class="quote mono">{problem.detail}</p>{/if}
    {#if repair.type !== 'access' && repair.type !== 'held'}<p class="soft"><Prose text={problem.remedy} /></p>{/if}
  {/if}
  {#if (isListed || (isLoop && hub.status.paused)) && (direct || isOfFile || places.length > 0)}
    <div class="row wrap offers">
      {#if direct}<Button {task} run={() => ask(direct.request)}>{direct.label}</Button>{/if}
      {#if isLoop && !hub.status.paused}
        <Button class="primary" {task} run={() => ask({ type: 'set_paused', paused: true })}>Pause automations</Button>
      {/if}
      {#if isOfFile}<Button class={{ primary: places.length === 0 }} {task} run={desktop.openConfig}>Open the file</Button>{/if}
      {#each places as { label, to } (label)}
        <button class="link" onclick={() => (typeof to === 'string' ? nav.go(to) : nav.open(to))}>{label}</button>
      {/each}
    </div>
  {/if}
  <Failure error={task.error} />

  {#key repairText}
    {#if repair.type === 'access'}
      <RestoreAccess {problem} component={repair.component} {isListed} />
    {:else if repair.type === 'held'}
      <JobList
        query={{ rule: repair.rule, states: ['on_hold'], hold: repair.hold }}
        all={[repair.hold === 'limit' ? RELEASE : APPROVE, DISMISS]}
      />
    {:else if repair.type === 'doubts'}
      <JobList query={{ destination: repair.destination, states: ['in_doubt'] }} all={[RESEND, ARRIVED, DISMISS]} />
    {:else if repair.type === 'unsendable'}
      <JobList query={{ destination: repair.destination, states: ['refused'] }} all={[DISMISS]} />
    {:else if repair.type === 'items'}
      {#if repair.state === 'unaccounted' && isListed}
        <p><strong>They may have been delivered.</strong> A replay would then send them a second time.</p>
      {/if}
      <ItemReview query={{ source: repair.source, state: repair.state, needs_review: true }} />
    {:else if repair.type === 'stranded' && isListed}
      <Stranded component={repair.component} />
    {:else if repair.type === 'allow'}
      <Allowlist source={repair.source} />
    {:else if repair.type === 'set_aside'}
      <SetAside store={repair.store} {isListed} />
    {/if}
  {/key}

  <Outcome problem={opened} {isListed} />
  <LastDecision />
</Sheet>

<style>
  .offers {
    gap: 8px 14px;
  }
</style>
