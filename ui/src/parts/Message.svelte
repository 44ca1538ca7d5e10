<!-- A message's recipient, title, text, files and HTML. The HTML may come from a stranger, so only its source is shown. -->
<script lang="ts">
  import type { Attachment } from '../generated/types';

  interface Props {
    /** Only a reply has one. */
    recipient: string | null;
    title: string | null;
    /** The text, in the pieces that are sent one by one. */
    parts: string[];
    html: string | null;
    files: Attachment[];
  }

  let { recipient, title, parts, html, files }: Props = $props();
</script>

<div class="tight">
  {#if recipient}<p><span class="soft">Reply to:</span> <strong><bdi>{recipient}</bdi></strong></p>{/if}
  {#if title}<p><span class="soft">Title:</span> <bdi>{title}</bdi></p>{/if}
  {#each parts as part, index (index)}{#if part}<p class="quote">{part}</p>{/if}{/each}
  {#if files.length > 0}
    <p><span class="soft">Files:</span> <bdi>{files.map(({ name }) => name).join(', ')}</bdi></p>
  {/if}
  {#if html}
    <details>
      <summary>HTML source</summary>
      <p class="quote mono">{html}</p>
    </details>
  {/if}
</div>
