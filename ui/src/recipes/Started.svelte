<!-- What a recipe has set up, and how each part is doing. -->
<script lang="ts">
  import SignIn from '../form/SignIn.svelte';
  import type { ComponentKind } from '../generated/types';
  import { useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import { COMPONENT_STATES } from '../lib/words';
  import Badge from '../parts/Badge.svelte';
  import AlertTest from '../settings/general/AlertTest.svelte';
  import Reasons from '../settings/Reasons.svelte';
  import TurnedAway from '../settings/TurnedAway.svelte';
  import FirstDelivery from './FirstDelivery.svelte';
  import type { Plan } from './plan';
  import type { Recipe } from './recipe';

  let { plan, recipe, ondone }: { plan: Plan; recipe: Recipe; ondone: () => void } = $props();

  const hub = useHub();
  const parts = $derived(plan.parts.filter(({ kind }) => kind !== 'region'));
  const firstSource = $derived(parts.find(({ kind, choice }) => kind === 'source' && choice.type === 'new'));
  const alerted = $derived(parts.filter(({ kind, name }) => kind === 'destination' && recipe.general.alerts.includes(name)));
  const kindOf = ({ kind }: Plan['parts'][number]): ComponentKind => (kind === 'source' || kind === 'destination' ? kind : 'system');
</script>

<h3 tabindex="-1" {@attach (heading) => heading.focus()}>
  It is set up{hub.status.paused ? ', and waits until you resume automations' : ''}.
</h3>
<ul class="card list">
  {#each parts as part, index (index)}
    {const component = $derived({ kind: kindOf(part), name: part.kind === 'heartbeat' ? part.name : part.savedAs })}
    {const now = $derived(hub.status.components.find(({ kind, name }) => kind === component.kind && name === component.name))}
    <li class="tight">
      <div class="row"><span class="grow">{component.name}</span>{#if now}<Badge {...COMPONENT_STATES[now.state]} />{/if}</div>
      <Reasons {component} />
      {#if hub.configuration.sources.some(({ name, closed, settings }) => part.kind === 'source' && name === part.savedAs && closed && !settings.allow)}
        <p class="soft">Write to it now, and allow yourself here when your message appears.</p>
      {/if}
      {#if part.kind === 'source' && part.choice.type === 'new'}<TurnedAway source={part.savedAs} />{/if}
      {#if part.values.oauth && part.choice.type === 'new'}<SignIn {component} ondone={() => nav.say('Signed in')} />{/if}
    </li>
  {/each}
  {#each plan.rules as name (name)}
    <li class="row">
      <span class="grow">The rule “{name}”</span>
      <button class="link" aria-label="Change {name}" onclick={() => nav.open({ type: 'rule', name })}>Change</button>
    </li>
  {/each}
</ul>
{#if firstSource}<section class="tight"><h3>See it work</h3><FirstDelivery source={firstSource.savedAs} /></section>{/if}
<AlertTest destinations={alerted.map(({ savedAs }) => savedAs)} />
<div class="foot row">
  <p class="grow soft small">Close this window whenever you like: Waybill stays in the tray.</p>
  <button class="button primary" onclick={ondone}>Done</button>
</div>
