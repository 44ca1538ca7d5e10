<!-- A live list that starts short and grows on request. -->
<script lang="ts" generics="T extends { id: string }">
  import { untrack, type Snippet } from 'svelte';
  import type { Topic } from '../lib/changes';
  import { Live } from '../lib/live.svelte';
  import Loaded from '../parts/Loaded.svelte';
  import { decided } from './decided.svelte';

  interface Props {
    topics: Topic[];
    load: (limit: number) => Promise<T[]>;
    row: Snippet<[T]>;
    /** Actions on the whole list, offered when it has several rows. They are given those that are shown. */
    all?: Snippet<[T[]]>;
  }

  let { topics, load, row, all }: Props = $props();

  let shown = $state(20);
  const live = new Live(untrack(() => topics), () => {
    // Read so that a decided row leaves at once, and not later while the next is being clicked.
    void decided.last;
    return load(shown + 1);
  });
</script>

<Loaded {live}>
  {#snippet children(rows)}
    {#if all && rows.length > 1}<div class="row wrap">{@render all(rows.slice(0, shown))}</div>{/if}
    {#if rows.length > 0}
      <ul class="card list">
        {#each rows.slice(0, shown) as each (each.id)}<li class="tight">{@render row(each)}</li>{/each}
      </ul>
    {/if}
    {#if rows.length > shown}<div><button class="button" onclick={() => (shown += 50)}>Show more</button></div>{/if}
  {/snippet}
</Loaded>
