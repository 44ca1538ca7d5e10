<!-- A modal dialog. The element itself traps the focus, closes on Escape and gives the focus back.
     Escape and Close ask first when they would discard something. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';
  import Sheet from './Sheet.svelte';

  interface Props {
    title: string;
    narrow?: boolean;
    /** Whether it holds unsaved changes. If this is left out, anything typed into a form counts. */
    changed?: boolean;
    onclose: () => void;
    children: Snippet;
  }

  let { title, narrow = false, changed, onclose, children }: Props = $props();
  const id = $props.id();

  let typedInto: HTMLElement | undefined;
  let asking = $state(false);

  function oninput({ target }: Event) {
    if (target instanceof HTMLElement && !target.matches('[type=search]')) typedInto = target.closest('form') ?? target;
  }

  function hasTyped(): boolean {
    if (!typedInto?.isConnected) return false;
    return typedInto instanceof HTMLFormElement || (typedInto instanceof HTMLTextAreaElement && typedInto.value !== '');
  }

  function leave(event: Event) {
    event.preventDefault();
    if (changed ?? hasTyped()) asking = true;
    else onclose();
  }

  // Some browsers let a page cancel only every other Escape, unless it takes the key itself.
  function onkeydown(event: KeyboardEvent) {
    const isOwn = event.target instanceof Element && event.target.closest('dialog') === event.currentTarget;
    if (event.key === 'Escape' && isOwn && !event.isComposing && !event.defaultPrevented) leave(event);
  }

  function show(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    dialog.querySelector('h2')?.focus();
    // A dialog that is removed rather than closed does not give the focus back by itself.
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }
</script>

<dialog class={{ narrow }} aria-labelledby={id} {onclose} oncancel={leave} {onkeydown} {oninput} {@attach show}>
  <div class="head row">
    <h2 {id} class="grow" tabindex="-1">{title}</h2>
    <button type="button" class="button quiet" aria-label="Close" onclick={leave}><Icon name="close" /></button>
  </div>
  <div class="body stack">{@render children()}</div>
</dialog>

{#if asking}
  <Sheet title="Discard your changes?" narrow onclose={() => (asking = false)}>
    <p>They have not been saved.</p>
    <div class="row">
      <span class="grow"></span>
      <button type="button" class="button" onclick={() => (asking = false)}>Keep editing</button>
      <button type="button" class="button danger" onclick={() => ((asking = false), onclose())}>Discard</button>
    </div>
  </Sheet>
{/if}

<style>
  dialog {
    width: 620px;
    max-width: calc(100vw - 40px);
    max-height: calc(100vh - 56px);
    margin-top: 28px;
    padding: 0;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 12px;
    background: var(--page);
    box-shadow: var(--shadow);
    color: inherit;
  }

  dialog[open] {
    display: flex;
    flex-direction: column;
  }
  dialog::backdrop {
    background: rgb(0 0 0 / 35%);
  }
  .narrow {
    width: 430px;
    max-height: calc(88vh - 20px);
    margin-top: 12vh;
  }
  .head {
    align-items: start;
    padding: 16px 14px 10px 22px;
  }
  h2 {
    padding-top: 3px;
    font-size: 15px;
  }

  .body {
    padding: 2px 22px 20px;
    overflow: hidden auto;
    scroll-padding-bottom: 90px;
  }

  .body > :global(*) {
    flex: none;
  }

  /* A form's buttons stay in view while its fields scroll. */
  .body :global(.foot) {
    position: sticky;
    bottom: -20px;
    margin: 4px -22px -20px;
    padding: 12px 22px;
    border-top: 1px solid var(--line);
    background: var(--page);
  }
</style>
