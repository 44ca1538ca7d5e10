<!-- Connects to the hub, and shows the window once it has answered. -->
<script lang="ts">
  import { listen } from '@tauri-apps/api/event';
  import type { Changed } from './generated/types';
  import { ask } from './lib/api';
  import { announce } from './lib/changes';
  import { Live } from './lib/live.svelte';
  import Loaded from './parts/Loaded.svelte';
  import Shell from './Shell.svelte';

  // Listening comes before the first load, so that no change falls between the two.
  const listening = listen<Changed>('changed', ({ payload }) => announce(payload));
  const catalog = ask({ type: 'catalog' });

  const status = new Live(['status'], () => listening.then(() => ask({ type: 'status' })));
  const setup = new Live(['configuration'], async () => {
    await listening;
    return { configuration: await ask({ type: 'configuration' }), catalog: await catalog };
  });
</script>

<Loaded live={setup}>
  {#snippet children({ configuration, catalog })}
    <Loaded live={status}>
      {#snippet children(status)}<Shell {status} {configuration} {catalog} />{/snippet}
    </Loaded>
  {/snippet}
</Loaded>
