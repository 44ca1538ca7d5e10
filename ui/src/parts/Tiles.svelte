<!-- A grid of things to choose one of, each with a sentence about it. -->
<script lang="ts" generics="Choice extends { title: string; summary: string }">
  import Prose from './Prose.svelte';

  let { label, choices, onchoose }: { label: string; choices: Choice[]; onchoose: (choice: Choice) => void } = $props();
</script>

<ul aria-label={label}>
  {#each choices as choice (choice.title)}
    <li class="card">
      <button class="entry" onclick={() => onchoose(choice)}>
        <strong>{choice.title}</strong>
        <span class="soft small"><Prose text={choice.summary} /></span>
      </button>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(220px, 1fr));
    gap: 8px;
  }
  .entry {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
</style>
