<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Tone } from '../lib/words';
  import Icon from './Icon.svelte';

  /** A step without a tone is still to do, and shows its number. */
  let { title, tone, children }: { title: string; tone?: Tone; children: Snippet } = $props();
</script>

<li>
  <span class={['mark', { number: !tone }]}>
    {#if tone}<Icon name={tone} size={22} />{/if}
  </span>
  <div class="grow tight">
    <h3>{title}</h3>
    {@render children()}
  </div>
</li>

<style>
  li {
    position: relative;
    display: flex;
    gap: 12px;
    counter-increment: step;
  }

  li:not(:last-child) {
    padding-bottom: 18px;
  }

  li:not(:last-child)::before {
    content: '';
    position: absolute;
    inset: 25px auto 3px 10.5px;
    border-left: 1px solid var(--edge);
  }

  .mark {
    display: grid;
    place-content: center;
    width: 22px;
    height: 22px;
  }

  .number {
    border-radius: 50%;
    background: var(--chosen);
    font-size: 11px;
    font-weight: 600;
  }

  .number::before {
    content: counter(step);
  }
  h3 {
    line-height: 22px;
  }
</style>
