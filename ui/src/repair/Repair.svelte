<!-- One problem, from its cause to its end. It follows the problem as that changes, and keeps its last form. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Problem } from '../generated/types';
  import { ask } from '../lib/api';
  import { withFieldNames } from '../lib/fieldNames';
  import { heading, sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import Steps from '../parts/Steps.svelte';
  import { decided } from '../review/decided.svelte';
  import { APPROVE, ARRIVED, DISMISS, RELEASE, RESEND } from '../review/decisions';
  import ItemReview from '../review/ItemReview.svelte';
  import JobList from '../review/JobList.svelte';
  import LastDecision from '../review/LastDecision.svelte';
  import Allowlist from '../settings/Allowlist.svelte';
  import { directAction, INVALID_FILE } from './actions';
  import InvalidFile from './InvalidFile.svelte';
  import Outcome from './Outcome.svelte';
  import { componentOf, endsByItself, placesFor, repairOf } from './repairs';
  import RestoreAccess from './RestoreAccess.svelte';
  import RetryStep from './RetryStep.svelte';
  import SetAside from './SetAside.svelte';
  import Stranded from './Stranded.svelte';
  import Unfinished from './Unfinished.svelte';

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
  const places = $derived(placesFor(problem, hub.configuration, hub.status.problems));
  const isLoop = $derived(problem.id.startsWith('loop:'));
  const about = $derived(componentOf(problem));
  const title = $derived(
    repair.type === 'invalid_file' ? INVALID_FILE : withFieldNames(heading(problem.cause), hub, about).replaceAll('`', ''),
  );
  // These say in their own words what to do.
  const showsRemedy = $derived(!['access', 'held', 'doubts'].includes(repair.type));

  async function act({ request, report }: NonNullable<typeof direct>) {
    await ask(request);
    if (report) decided.report(report);
  }
</script>

<Sheet {title} onclose={() => nav.close()}>
  {#if isListed && repair.type !== 'invalid_file'}
    <p>{sentence(problem.consequence)} {problem.safe}</p>
    {#if problem.detail}<p class="quote mono">{problem.detail}</p>{/if}
    {#if showsRemedy}<p class="soft"><HubText text={problem.remedy} {about} /> {endsByItself(problem)}</p>{/if}
  {/if}
  {#if (isListed || (isLoop && hub.status.paused)) && (direct || places.length > 0)}
    <div class="row wrap offers">
      {#if direct}<Button {task} run={() => act(direct)}>{direct.label}</Button>{/if}
      {#if isLoop && !hub.status.paused}
        <Button class="primary" {task} run={() => ask({ type: 'set_paused', paused: true })}>Pause automations</Button>
      {/if}
      {#each places as { label, to } (label)}
        <button class="link" onclick={() => (typeof to === 'string' ? nav.go(to) : nav.open(to))}>{label}</button>
      {/each}
    </div>
  {/if}
  <Failure error={task.error} />

  {#key repairText}
    {#if repair.type === 'access'}
      <RestoreAccess {problem} component={repair.component} {isListed} />
    {:else if repair.type === 'go_ahead'}
      <Steps><RetryStep destination={repair.destination} isAsked={isListed} /></Steps>
    {:else if repair.type === 'waiting'}
      <Unfinished component={repair.component} />
    {:else if repair.type === 'invalid_file'}
      <InvalidFile {problem} {isListed} />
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
