<script lang="ts">
  import Switch from '../form/Switch.svelte';
  import { desktop } from '../lib/api';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Failure from '../parts/Failure.svelte';
  import Page from '../parts/Page.svelte';
  import Gallery from '../recipes/Gallery.svelte';

  const task = new Task();
  let atLogin = $state(true);

  const applyLogin = () => task.run(async () => (await desktop.autostart()) === atLogin || desktop.setAutostart(atLogin));

  async function buildOwn() {
    await applyLogin();
    if (!task.error) nav.go('sources');
  }
</script>

<Page
  title="Welcome to Waybill"
  lead="It runs your mail, feed and message automations, and tells you when something did not get through."
>
  <Switch
    label="Start Waybill at login"
    help="Automations run only while Waybill does. This takes effect when you go on below."
    bind:checked={atLogin}
  />
  <Failure error={task.error} />
  <section class="tight">
    <h2>Start with a recipe</h2>
    <Gallery onstarted={applyLogin} ondone={() => task.error || nav.go('status')} />
  </section>
  <p class="soft">Or build your own, <button class="link" onclick={buildOwn}>starting with a source</button>.</p>
</Page>
