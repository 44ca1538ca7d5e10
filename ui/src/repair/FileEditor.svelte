<!-- The text of an invalid configuration, with the line of its mistake marked. Only a valid text is saved. -->
<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import type { InvalidFile } from '../generated/types';
  import { ask, Refusal, toError } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Prose from '../parts/Prose.svelte';

  let { opened, cause, onclose }: { opened: InvalidFile; cause: string; onclose: () => void } = $props();

  /** In pixels. */
  const LINE = 18;

  const task = new Task();
  let text = $state(untrack(() => opened.text ?? ''));
  let line = $state(untrack(() => opened.line));
  let mistake = $state({ isOfEdit: false, text: untrack(() => cause) });
  let scrolled = $state(0);
  let area: HTMLTextAreaElement;

  const lines = $derived(text.split('\n'));
  const first = $derived(Math.floor(scrolled / LINE));
  const numbers = $derived(lines.slice(first, first + 40).map((_, index) => first + index + 1));

  function showMistake() {
    const end = line ? lines.slice(0, line).join('\n').length : 0;
    area.focus();
    area.setSelectionRange(end, end);
    area.scrollTop = ((line ?? 1) - 0.5) * LINE - area.clientHeight / 2;
  }

  async function save(revision: string) {
    try {
      await ask({ type: 'correct_file', revision, text });
      onclose();
    } catch (thrown) {
      const { code, message } = toError(thrown);
      if (code === 'conflict') throw new Refusal(code, 'The file was changed while you were editing, so nothing was saved');
      if (code !== 'invalid') throw thrown;
      mistake = { isOfEdit: true, text: message };
      line = Number(/^waybill\.toml, line (\d+):/.exec(message)?.[1]) || null;
      showMistake();
    }
  }

  const overwrite = async () => save((await ask({ type: 'configuration' })).revision);

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(() => save(opened.revision));
  }

  onMount(showMistake);
</script>

<form class="tight" {onsubmit}>
  <Callout tone="bad"><p>{#if mistake.isOfEdit}<strong>Not saved.</strong>{/if} <Prose text={mistake.text} /></p></Callout>
  <div class="editor mono" style:line-height="{LINE}px">
    <div class="numbers soft" aria-hidden="true" style:top="{5 - (scrolled % LINE)}px">
      {#each numbers as number (number)}<div class={{ wrong: number === line }}>{number}</div>{/each}
    </div>
    <textarea
      aria-label="The text of waybill.toml"
      spellcheck="false"
      autocapitalize="off"
      bind:this={area}
      bind:value={text}
      onscroll={() => (scrolled = area.scrollTop)}></textarea>
  </div>
  <div class="foot tight">
    {#if task.error?.code === 'conflict'}
      <Failure error={task.error}><Button {task} run={overwrite}>Replace it with this text</Button></Failure>
    {:else}
      <Failure error={task.error} />
    {/if}
    <div class="row">
      <span class="grow"></span>
      <button type="button" class="button" onclick={onclose}>Cancel</button>
      <button class="button primary" aria-disabled={task.busy}>Check and save</button>
    </div>
  </div>
</form>

<style>
  .editor {
    position: relative;
    overflow: hidden;
    border-radius: 7px;
    background: var(--field);
  }
  textarea {
    position: relative;
    height: clamp(118px, 100vh - 310px, 400px);
    /* A margin, since long lines scroll sideways over a padding. */
    width: calc(100% - 42px);
    margin-left: 42px;
    background: none;
    white-space: pre;
    overflow-wrap: normal;
    outline-offset: -2px;
    resize: none;
  }
  .numbers {
    position: absolute;
    inset-inline: 0;
  }
  .numbers div {
    padding-right: calc(100% - 36px);
    text-align: end;
  }
  .wrong {
    background: var(--bad-tint);
    color: var(--bad);
    font-weight: 600;
  }
</style>
