<script lang="ts">
  import Switch from '../form/Switch.svelte';
  import type { Audit } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { count, sentence } from '../lib/format';
  import { useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import { jobCounts } from '../lib/words';
  import Button from '../parts/Button.svelte';
  import Callout from '../parts/Callout.svelte';
  import Failure from '../parts/Failure.svelte';
  import Agents from './general/Agents.svelte';
  import Alerts from './general/Alerts.svelte';
  import Heartbeat from './general/Heartbeat.svelte';
  import HistoryAndCountry from './general/HistoryAndCountry.svelte';
  import PathAction from './PathAction.svelte';
  import SettingsPage from './SettingsPage.svelte';

  const hub = useHub();
  const autostart = new Live([], desktop.autostart);
  const [starting, opening, auditing] = [new Task(), new Task(), new Task()];
  let atLogin = $derived(autostart.value ?? false);
  let audit = $state.raw<Audit>();

  async function setAtLogin(enabled: boolean) {
    atLogin = enabled;
    await starting.run(() => desktop.setAutostart(enabled));
    if (starting.error) atLogin = !enabled;
  }

  async function backUp(folder: string) {
    await ask({ type: 'backup', folder });
    return `The copy is in ${folder}.`;
  }
</script>

<SettingsPage title="General">
  <ul class="card list">
    <li class="tight">
      <Switch
        label="Start at login"
        help="Automations run only while Waybill does."
        bind:checked={() => atLogin, setAtLogin}
      />
      <Failure error={starting.error ?? autostart.error} />
    </li>
    <li class="tight"><Alerts /></li>
    <li class="tight"><Heartbeat /></li>
    <li class="tight"><Agents /></li>
    <li class="tight"><HistoryAndCountry /></li>
  </ul>
  <ul class="card list">
    <li class="tight">
      <div class="row">
        <div class="grow">
          <h2>Configuration file</h2>
          <p class="soft small">
            <code>{hub.configuration.path}</code><br />This window edits it and keeps your comments.
          </p>
        </div>
        <Button task={opening} run={desktop.openConfig}>Open</Button>
      </div>
      <Failure error={opening.error} />
    </li>
    <li class="tight">
      <div class="row">
        <div class="grow">
          <h2>Audit</h2>
          <p class="soft small">Checks that every item ended in a known state. It also runs at start and daily.</p>
        </div>
        <Button task={auditing} run={async () => (audit = await ask({ type: 'audit' }))}>Check now</Button>
      </div>
      <Failure error={auditing.error} />
      {#if audit?.unaccounted === 0 && audit.errors.length === 0}
        {const jobs = $derived(jobCounts(audit.jobs ?? {}))}
        <Callout tone="good">
          <p>{count(audit.items ?? 0, 'item')} checked, and none is unaccounted.</p>
          {#if jobs}<p>Messages and steps: {jobs}.</p>{/if}
        </Callout>
      {:else if audit}
        <Callout tone="bad">
          {#if audit.unaccounted}<p>{count(audit.unaccounted, 'item')} unaccounted: see Needs you.</p>{/if}
          <p>{audit.errors.map(sentence).join(' ')}</p>
        </Callout>
      {/if}
    </li>
    <li>
      <PathAction
        label="Backup folder"
        help="A new or empty folder, for a copy of the history, the queue and the configuration."
        verb="Back up"
        kind="folder"
        run={backUp}
      />
    </li>
  </ul>
  <div><button class="button" onclick={() => nav.open({ type: 'quit' })}>Quit Waybill…</button></div>
</SettingsPage>
