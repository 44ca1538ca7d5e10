<!-- Connects to the hub, and shows the window once it has answered. -->
<script lang="ts">
  import { listen } from '@tauri-apps/api/event';
  import { ask } from './lib/api';
  import { announceChange, Live } from './lib/live.svelte';
  import Loaded from './parts/Loaded.svelte';
  import Shell from './Shell.svelte';

  // Listening comes before the first load, so that no change falls between the two.
  const listening = listen('changed', announceChange);
  const catalog = ask({ type: 'catalog' });

  const hub = new Live(async () => {
    await listening;
    const [status, configuration] = await Promise.all([ask({ type: 'status' }), ask({ type: 'configuration' })]);
    return { status, configuration, catalog: await catalog };
  });
</script>

<Loaded live={hub}>
  {#snippet children(loaded)}<Shell hub={loaded} />{/snippet}
</Loaded>
