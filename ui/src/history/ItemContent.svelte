<!-- What an item says. All of it is somebody else's text, and is shown only as text. -->
<script lang="ts">
  import type { ItemView } from '../generated/types';
  import { desktop } from '../lib/api';
  import { isWebLink, moment } from '../lib/format';
  import { Task } from '../lib/live.svelte';
  import Failure from '../parts/Failure.svelte';

  /** A `brief` one stands beside a message: it has its title, and no id. */
  let { item, brief = false }: { item: ItemView; brief?: boolean } = $props();

  const SHORT = 500;

  const task = new Task();
  const { sender, time, url, text, attachments } = $derived(item);
  const fields = $derived(Object.entries(item.fields));
  let whole = $state(false);
</script>

<div class="card padded tight">
  <dl>
    {#if sender}<dt>From</dt>
      <dd>{sender}</dd>{/if}
    {#if brief && item.title}<dt>Title</dt>
      <dd>{item.title}</dd>{/if}
    {#if time}<dt>Dated</dt>
      <dd>{moment(time)}</dd>{/if}
    {#if url}
      <dt>Link</dt>
      <dd>
        {#if isWebLink(url)}<button class="link" onclick={() => task.run(() => desktop.openLink(url))}>{url}</button>
        {:else}{url}{/if}
      </dd>
    {/if}
    {#if attachments.length > 0}<dt>Attached</dt>
      <dd>{attachments.map(({ name }) => name).join(', ')}</dd>{/if}
    {#if !brief}<dt>Item</dt>
      <dd><code>{item.id}</code></dd>{/if}
  </dl>
  <Failure error={task.error} />
  {#if text}
    <p class="quote">{whole ? text : text.slice(0, SHORT)}</p>
    {#if !whole && text.length > SHORT}<div>
        <button class="link" onclick={() => (whole = true)}>Show the whole text</button>
      </div>{/if}
  {:else if !item.has_content}
    <p class="soft">Its content is not kept.</p>
  {/if}
  {#if fields.length > 0}
    <details>
      <summary>Fields</summary>
      <dl class="mono">
        {#each fields as [name, value] (name)}
          <dt>{name}</dt>
          <dd>{typeof value === 'string' ? value : JSON.stringify(value)}</dd>
        {/each}
      </dl>
    </details>
  {/if}
</div>
