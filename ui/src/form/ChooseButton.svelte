<!-- Opens the system's chooser for a file or folder. -->
<script lang="ts">
  import { desktop, type PathKind } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';

  let { label, kind, onchosen }: { label: string; kind: PathKind; onchosen: (path: string) => void } = $props();

  const task = new Task();

  async function choose() {
    const path = await desktop.choosePath(kind, label);
    if (path !== null) onchosen(path);
  }
</script>

<Button {task} run={choose} aria-label="Choose {label}">Choose…</Button>
{#if task.error}<span class="flaw small" role="alert">The chooser did not open. Type the path.</span>{/if}
