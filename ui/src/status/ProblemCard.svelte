<script lang="ts">
  import type { Problem } from '../generated/types';
  import { ask } from '../lib/api';
  import { heading, sentence } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Ago from '../parts/Ago.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import Icon from '../parts/Icon.svelte';
  import Prose from '../parts/Prose.svelte';
  import { actionLabel, affected, directRequest, holdingRule } from '../repair/actions';

  /** A `brief` card leaves the remedy and the service's words to a list below it. */
  let { problem, brief = false }: { problem: Problem; brief?: boolean } = $props();
  const task = new Task();
  const request = $derived(directRequest(problem.action));
</script>

<article class="card">
  <span class="mark"><Icon name={problem.needs_human ? 'bad' : 'warn'} size={18} /></span>
  <div class="grow tight">
    <div>
      <h2><Prose text={heading(problem.cause)} /></h2>
      <p>{sentence(problem.consequence)} {problem.safe}</p>
      {#if !brief}<p class="soft"><Prose text={problem.remedy} /></p>{/if}
    </div>
    {#if problem.detail && !brief}<p class="quote mono">{problem.detail}</p>{/if}
    <p class="soft small">{affected(problem)} Began <Ago time={problem.since} />.</p>
    <Failure error={task.error} />
  </div>
  {#if problem.action && request}
    <Button {task} run={() => ask(request)}>{actionLabel(problem.action)}</Button>
  {:else if problem.action || holdingRule(problem)}
    <button class={['button', { primary: problem.needs_human }]} onclick={() => nav.open({ type: 'repair', problem })}>
      {problem.action ? actionLabel(problem.action) : 'Show messages…'}
    </button>
  {/if}
</article>

<style>
  article {
    display: flex;
    gap: 12px;
    padding: 13px 14px;
  }
  .mark {
    padding-top: 1px;
  }
</style>
