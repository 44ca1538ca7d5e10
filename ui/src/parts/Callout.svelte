<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Tone } from '../lib/words';
  import Icon from './Icon.svelte';

  let { tone, children }: { tone: Tone; children: Snippet } = $props();
</script>

<div class="callout {tone}" role={tone === 'bad' ? 'alert' : 'status'}>
  <span><Icon name={tone} /></span>
  <div class="grow tight">{@render children()}</div>
</div>

<style>
  .callout {
    display: flex;
    gap: 9px;
    padding: 9px 12px;
    border-radius: 8px;
    background: var(--sunk);
    white-space: pre-line;
  }

  span {
    display: flex;
    padding-top: 2px;
  }
  .good {
    background: var(--good-tint);
  }
  .warn {
    background: var(--warn-tint);
  }
  .bad {
    background: var(--bad-tint);
  }
</style>
