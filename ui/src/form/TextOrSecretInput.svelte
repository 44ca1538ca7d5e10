<!-- A text that is shown and kept in the file, or else a secret. -->
<script lang="ts">
  import type { Ties } from './Labelled.svelte';
  import { isTable } from './schema';
  import SecretInput from './SecretInput.svelte';
  import { BLANK } from './secrets';

  let { label, ties, value = $bindable() }: { label: string; ties?: Ties; value: unknown } = $props();

  const isSecret = $derived(isTable(value));
  const offer = $derived(isSecret ? 'Make it a text' : 'Make it a secret');
  const text = $derived(String(value ?? ''));

  function switchKind() {
    if (isTable(value)) value = value.new || undefined;
    else value = { new: text };
  }

  /** Enter saves the form, as in a field of one line. With Shift it starts a new line. */
  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || text.includes('\n')) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }

  /** A copied line often ends in a line break, which nobody wants in an address or a header. */
  function onpaste(event: ClipboardEvent & { currentTarget: HTMLTextAreaElement }) {
    const [area, line] = [event.currentTarget, event.clipboardData?.getData('text/plain').replace(/[\r\n]+$/, '') ?? ''];
    if (line === '' || line.includes('\n')) return;
    event.preventDefault();
    area.setRangeText(line, area.selectionStart, area.selectionEnd, 'end');
    value = area.value;
  }
</script>

<div class="row grow">
  {#if isSecret}
    <SecretInput {label} {ties} bind:value={() => value, (secret) => (value = secret ?? BLANK)} />
  {:else}
    <textarea
      class="grow"
      rows={Math.min(8, text.split('\n').length)}
      aria-label={ties ? undefined : label}
      autocapitalize="off"
      spellcheck="false"
      {...ties}
      {onkeydown}
      {onpaste}
      bind:value={() => text, (typed) => (value = typed || undefined)}></textarea>
  {/if}
  <button type="button" class="button quiet" aria-label="{offer}: {label}" onclick={switchKind}>{offer}</button>
</div>

<style>
  .row {
    align-items: start;
  }
  textarea {
    overflow-x: hidden;
    white-space: pre;
    resize: none;
  }
</style>
