<script lang="ts">
  import type { Problem } from '../generated/types';
  import { ask } from '../lib/api';
  import { heading, sentence } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import Icon from '../parts/Icon.svelte';
  import Prose from '../parts/Prose.svelte';
  import { affected, directAction, INVALID_FILE, repairLabel } from '../repair/actions';
  import { componentOf, repairOf } from '../repair/repairs';

  /** A `brief` card leaves the remedy and the service's words to a list below it. */
  let { problem, brief = false }: { problem: Problem; brief?: boolean } = $props();
  const task = new Task();
  const direct = $derived(directAction(problem));
  const label = $derived(repairLabel(problem));
  const about = $derived(componentOf(problem));
  // The cause is then about the file's text, so its keys stay keys.
  const isOfFile = $derived(repairOf(problem).type === 'invalid_file');

  async function act({ request, report }: NonNullable<typeof direct>) {
    await ask(request);
    if (report) nav.say(report);
  }
</script>

<article class="card">
  <span class="mark"><Icon name={problem.needs_human ? 'bad' : 'warn'} size={18} /></span>
  <div class="grow tight">
    <div>
      <h2><HubText text={isOfFile ? INVALID_FILE : heading(problem.cause)} {about} /></h2>
      <p>{sentence(problem.consequence)} {problem.safe}</p>
      {#if !brief && !isOfFile}<p class="soft"><HubText text={problem.remedy} {about} /></p>{/if}
    </div>
    {#if isOfFile}<p class="quote"><Prose text={problem.cause} /></p>{/if}
    {#if problem.detail && !brief}<p class="quote mono">{problem.detail}</p>{/if}
    <p class="soft small">{affected(problem)} Began <Ago time={problem.since} />.</p>
    <Failure error={task.error} />
  </div>
  <div class="buttons">
    {#if direct}<Button {task} run={() => act(direct)}>{direct.label}</Button>{/if}
    {#if label}
      <button class={['button', { primary: problem.needs_human }]} onclick={() => nav.open({ type: 'repair', problem })}>
        {label}
      </button>
    {/if}
  </div>
</article>

<style>
  article {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr) auto;
    gap: 8px 12px;
    padding: 13px 14px;
  }
  .mark {
    padding-top: 1px;
  }
  .buttons {
    display: flex;
    flex-direction: column;
    gap: 6px;
  }
  @media (max-width: 720px) {
    article { grid-template-columns: auto minmax(0, 1fr); }
    .buttons { grid-column: 2; flex-direction: row; }
  }
</style>
