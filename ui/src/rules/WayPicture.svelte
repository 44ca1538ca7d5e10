<!-- A rule's way from its sources to its destinations. Each part leads to its field. -->
<script lang="ts">
  import type { Part, Way } from './way';

  let { way, onchoose }: { way: Way; onchoose: (key: string) => void } = $props();
</script>

{#snippet box({ key, heading, text, counts }: Part)}
  <button type="button" class={['part card', { open: text === '' }]} title={text} onclick={() => onchoose(key)}>
    <span class="text"><span class="soft">{heading}</span> <strong>{text || 'not chosen yet'}</strong></span>
    {#if counts}<span class="soft">{counts}</span>{/if}
  </button>
{/snippet}

<ol class="small" aria-label="The rule’s way">
  {#each way.trunk as part, index (index)}<li class="trunk">{@render box(part)}</li>{/each}
  {#each way.ends as { condition, destinations }, index (index)}
    <li class={['end', { branch: condition }]}>
      {#if condition}{@render box(condition)}<span class="arrow"></span>{/if}
      <div>{#each destinations as part, position (position)}{@render box(part)}{/each}</div>
    </li>
  {/each}
</ol>

<style>
  ol {
    padding: 10px;
    border-radius: 10px;
    background: var(--sunk);
  }
  li {
    position: relative;
    display: flex;
    align-items: start;
  }
  li + li {
    padding-top: 10px;
  }
  li + li::before {
    content: '';
    position: absolute;
    top: 0;
    left: 11px;
    height: 10px;
    border-left: 2px solid var(--edge);
  }
  .part {
    display: flex;
    flex: 1;
    flex-wrap: wrap;
    gap: 0 10px;
    justify-content: space-between;
    min-width: 0;
    padding: 4px 9px;
    border-radius: 7px;
  }
  .part:hover {
    border-color: var(--accent);
  }
  .open {
    border-color: var(--edge);
    border-style: dashed;
  }
  .text {
    max-height: 4.5em;
    overflow: hidden;
  }
  .end > div {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: 4px;
    min-width: 0;
  }
  .branch {
    padding-left: 24px;
  }
  .branch::before {
    height: 100%;
  }
  .branch:last-child::before {
    height: 24px;
  }
  .branch::after {
    content: '';
    position: absolute;
    top: 22px;
    left: 11px;
    width: 13px;
    border-top: 2px solid var(--edge);
  }
  .arrow {
    width: 10px;
    margin-top: 12px;
    border-top: 2px solid var(--edge);
  }
</style>
