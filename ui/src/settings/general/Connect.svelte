<!-- The lines that make an agent's client start Waybill's server. -->
<script lang="ts">
  import Labelled from '../../form/Labelled.svelte';
  import { desktop } from '../../lib/api';
  import { Live, Task } from '../../lib/live.svelte';
  import Button from '../../parts/Button.svelte';
  import Failure from '../../parts/Failure.svelte';
  import Loaded from '../../parts/Loaded.svelte';
  import Sheet from '../../parts/Sheet.svelte';
  import { CLIENTS } from './grants';

  let { agent, onclose }: { agent: string; onclose: () => void } = $props();

  const task = new Task();
  const commandLine = new Live([], desktop.commandLine);
  let client = $state<keyof typeof CLIENTS>('Claude Code');
  let copied = $state('');

  async function copy(lines: string) {
    await navigator.clipboard.writeText(lines);
    copied = lines;
  }
</script>

<Sheet title="Connect {agent}" changed={false} {onclose}>
  <Labelled label="Client">
    {#snippet children(ties)}
      <select {...ties} bind:value={client}>
        {#each Object.keys(CLIENTS) as name (name)}<option>{name}</option>{/each}
      </select>
    {/snippet}
  </Labelled>
  <Loaded live={commandLine}>
    {#snippet children(line)}
      {const lines = $derived(CLIENTS[client].lines(agent, line))}
      <Labelled label="Lines to paste" help={CLIENTS[client].place}>
        {#snippet children(ties)}
          <textarea {...ties} class="mono" readonly rows={Math.max(3, lines.split('\n').length)} value={lines}></textarea>
        {/snippet}
      </Labelled>
      <div class="row">
        <Button class="primary" {task} run={() => copy(lines)}>Copy</Button>
        <span class="soft" role="status">{copied === lines ? 'Copied' : ''}</span>
      </div>
      <Failure error={task.error} />
    {/snippet}
  </Loaded>
  <p class="soft small">The grant guards against a model that is misled. It does not hold back a program that has your shell.</p>
</Sheet>
