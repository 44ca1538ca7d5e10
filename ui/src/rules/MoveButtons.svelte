<!-- Moves an entry of a list up or down. A button that can do nothing keeps the focus, so it is not `disabled`. -->
<script lang="ts">
  import { tick } from 'svelte';
  import Icon from '../parts/Icon.svelte';

  interface Props {
    what: string;
    index: number;
    length: number;
    move: (to: number) => unknown;
  }

  let { what, index, length, move }: Props = $props();

  let pressed: HTMLElement | undefined;

  function press({ currentTarget }: { currentTarget: HTMLElement }, to: number) {
    if (to < 0 || to >= length) return;
    pressed = currentTarget;
    move(to);
  }

  // A browser drops the focus of an element that moves.
  $effect(() => {
    const button = index >= 0 ? pressed : undefined;
    pressed = undefined;
    if (button) void tick().then(() => button.focus());
  });
</script>

{#if length > 1}
  {#each [['up', index - 1], ['down', index + 1]] as const as [direction, to] (direction)}
    <button
      type="button"
      class="button quiet {direction}"
      aria-label="Move {what} {direction}"
      title="Move {direction}"
      aria-disabled={to < 0 || to >= length}
      onclick={(event) => press(event, to)}
    >
      <Icon name="next" size={14} />
    </button>
  {/each}
{/if}

<style>
  .button.quiet {
    padding: 0 4px;
  }
  .up :global(svg) {
    rotate: -90deg;
  }
  .down :global(svg) {
    rotate: 90deg;
  }
</style>
