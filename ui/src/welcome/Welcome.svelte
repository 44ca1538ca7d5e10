<script lang="ts">
  import Labelled from '../form/Labelled.svelte';
  import Switch from '../form/Switch.svelte';
  import { ask, desktop } from '../lib/api';
  import { useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Failure from '../parts/Failure.svelte';
  import FirstDelivery from './FirstDelivery.svelte';
  import { planFirstAutomation } from './plan';

  const hub = useHub();
  const task = new Task();
  let address = $state('');
  let atLogin = $state(true);
  let source = $state<string>();

  async function follow() {
    const plan = planFirstAutomation(address, hub.configuration);
    const { revision } = hub.configuration;
    await ask({ type: 'test', component: { kind: 'source', name: plan.source }, draft: plan.draft });
    await ask({ type: 'edit', revision, edits: plan.edits });
    source = plan.source;
    if (atLogin) await desktop.setAutostart(true);
  }

  function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    void task.run(follow);
  }
</script>

<div class="welcome stack">
  {#if source}
    <h1>Your first automation is running</h1>
    <FirstDelivery {source} />
    <Failure error={task.error} />
  {:else}
    <h1>Welcome to Waybill</h1>
    <p class="soft lead">
      It runs your mail, feed and message automations, and tells you when something did not get through. Start with a
      notification for each new post on a site.
    </p>
    <form class="card stack" {onsubmit}>
      <Labelled label="Site or feed address" invalid={task.error !== undefined}>
        {#snippet children(ties)}
          <input
            {...ties}
            placeholder="blog.rust-lang.org"
            inputmode="url"
            spellcheck="false"
            bind:value={address}
            {@attach (input) => input.focus()}
          />
        {/snippet}
      </Labelled>
      <Switch label="Start Waybill at login" help="Automations run only while Waybill does." bind:checked={atLogin} />
      <Failure error={task.error} />
      <div>
        <button class="button primary" aria-disabled={task.busy}>
          {task.busy ? 'Looking for the feed…' : 'Follow this feed'}
        </button>
      </div>
    </form>
    <p class="soft">
      Or begin with <button class="link" onclick={() => nav.go('sources')}>mail, a chat or a folder</button>.
    </p>
  {/if}
</div>

<style>
  .welcome {
    max-width: 500px;
    margin: 0 auto;
    padding: 12vh 28px 28px;
  }
  h1 {
    font-size: 24px;
  }
  .lead {
    margin-top: -6px;
    font-size: 14px;
  }
  form {
    padding: 18px;
  }
</style>
