<!-- What a person can do with a job that is unsent or was dismissed. -->
<script module lang="ts">
  /** Edits that were open when their page was left, by job. A sheet asks before it discards one. */
  const leftOpen: Record<string, string | undefined> = {};
</script>

<script lang="ts">
  import { onDestroy, tick, untrack } from 'svelte';
  import type { JobView } from '../generated/types';
  import { ask, Refusal } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import { decided, decideJobs } from './decided.svelte';
  import { APPROVE, decisionsFor, DISMISS, RELEASE } from './decisions';
  import RuleLinks from './RuleLinks.svelte';

  let { job }: { job: JobView } = $props();

  const id = $props.id();
  const task = new Task();
  const decisions = $derived(decisionsFor(job));
  const canEdit = $derived(job.role === 'message' && (decisions.includes(APPROVE) || decisions.includes(RELEASE)));
  const [jobId, isOnPage] = untrack(() => [job.id, nav.sheets.length === 0] as const);
  let draft = $state(isOnPage ? leftOpen[jobId] : undefined);
  let field = $state<HTMLElement>();
  // An unchanged text must not cost the message its HTML form.
  const isReplaced = $derived(draft !== job.text || job.hold === 'limit');

  onDestroy(() => {
    if (isOnPage) leftOpen[jobId] = draft;
  });

  async function edit() {
    draft = job.text ?? '';
    await tick();
    field?.focus();
    field?.scrollIntoView({ block: 'center' });
  }

  async function approveEdited(text: string) {
    if (isReplaced && text.trim() === '') throw new Refusal('invalid', 'Type a text to send, or dismiss the message');
    await ask({ type: 'approve', target: { type: 'jobs', ids: [job.id], text: isReplaced ? text : null } });
    draft = undefined;
    decided.report('Approved with your text.');
  }
</script>

<RuleLinks jobs={[job]} />
{#if canEdit && draft !== undefined}
  {const text = $derived(draft)}
  <label for={id}>Text to send</label>
  <textarea {id} rows="5" dir="auto" bind:this={field} bind:value={draft}></textarea>
  {#if job.html}
    <p class="soft small">
      {#if isReplaced}The HTML form is left out, since it would still say the old words.
      {:else}The HTML form is sent too, unless you change the text.{/if}
    </p>
  {/if}
  <div class="row wrap">
    <Button class="primary" {task} run={() => approveEdited(text)}>Approve this text</Button>
    <button class="button" onclick={() => (draft = undefined)}>Cancel</button>
  </div>
{:else if decisions.length > 0}
  <div class="row wrap">
    {#each decisions as decision (decision.label)}
      {#if decision === DISMISS && canEdit}<button class="button" onclick={edit}>Edit…</button>{/if}
      <Button
        class={{ primary: decision === APPROVE, quiet: decision === DISMISS && decisions.length > 1 }}
        {task}
        run={() => decideJobs(decision, [job])}
      >
        {decision.label}
      </Button>
    {/each}
  </div>
{/if}
<Failure error={task.error} />
