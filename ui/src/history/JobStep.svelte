<!-- One job in an item's history: a message, a step with its answer, or an entry of a digest. -->
<script lang="ts">
  import type { JobTrail } from '../generated/types';
  import { moment, sentence } from '../lib/format';
  import { nav } from '../lib/nav.svelte';
  import { jobBadge, jobHeading, jobOrigin, OUTCOMES } from '../lib/words';
  import Ago from '../parts/Ago.svelte';
  import HubText from '../parts/HubText.svelte';
  import Message from '../parts/Message.svelte';
  import Step from '../parts/Step.svelte';
  import { destinationOf } from '../review/decisions';
  import HoldNote from '../review/HoldNote.svelte';
  import JobActions from '../review/JobActions.svelte';

  let { job }: { job: JobTrail } = $props();

  const { recipient, title, text, html, files, answer, digest } = $derived(job);
  const about = $derived(destinationOf(job));
  const origin = $derived(jobOrigin(job));
  // The receipt of a step repeats its answer.
  const attempts = $derived(job.history.filter(({ outcome }) => outcome !== 'delivered' || answer === null));
  const isToApprove = $derived(job.hold === 'approval' || job.hold === 'limit');
</script>

<Step title={jobHeading(job)} tone={jobBadge(job).tone}>
  {#if origin}<p class="soft">{origin}</p>{/if}
  {#if job.approved}<p class="soft">Approved {moment(job.approved)}</p>{/if}
  {#if attempts.length > 0}
    <ol class="card list small" aria-label="Attempts">
      {#each attempts as attempt, index (index)}
        <li>
          <p><strong>{OUTCOMES[attempt.outcome]}</strong> <span class="soft">{moment(attempt.at)}</span></p>
          <p class="mono">{attempt.reply}</p>
        </li>
      {/each}
    </ol>
  {:else if job.error && !job.hold}
    <p><HubText text={sentence(job.error)} {about} /></p>
  {/if}
  {#if answer !== null}<p class="quote"><span class="soft">Answer:</span> {answer || '(empty)'}</p>{/if}
  {#if job.note}<p><HubText text={sentence(job.note)} {about} /></p>{/if}
  {#if !job.hold}
    {#if job.remedy && !job.finished}<p class="soft"><HubText text={job.remedy} {about} /></p>{/if}
    {#if job.next_attempt}<p class="soft">Goes <Ago time={job.next_attempt} />.</p>{/if}
  {/if}
  {#if digest}
    <div><button class="link" onclick={() => nav.open({ type: 'item', id: digest })}>Show its digest</button></div>
  {/if}
  {#if text || title || html || files.length > 0}
    <details open={isToApprove}>
      <summary>{job.role === 'step' ? 'What the step is given' : 'Message'}</summary>
      <Message {recipient} {title} parts={[text ?? '']} {html} {files} />
    </details>
  {/if}
  <HoldNote {job} />
  <JobActions {job} />
</Step>
