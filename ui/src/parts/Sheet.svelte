<!-- A modal dialog. The element itself traps the focus, closes on Escape and gives the focus back. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';

  interface Props {
    title: string;
    narrow?: boolean;
    onclose: () => void;
    children: Snippet;
  }

  let { title, narrow = false, onclose, children }: Props = $props();
  const id = $props.id();

  function show(dialog: HTMLDialogElement) {
    const opener = document.activeElement;
    dialog.showModal();
    dialog.querySelector('h2')?.focus();
    // A dialog that is removed rather than closed does not give the focus back by itself.
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }
</script>

<dialog class={{ narrow }} aria-labelledby={id} {onclose} {@attach show}>
  <div class="head row">
    <h2 {id} class="grow" tabindex="-1">{title}</h2>
    <button class="button quiet" aria-label="Close" onclick={onclose}><Icon name="close" /></button>
  </div>
  <div class="body stack">{@render children()}</div>
</dialog>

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
    margin-top: 18vh;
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
    overflow-y: auto;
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
