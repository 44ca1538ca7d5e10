<!-- Adds a source or destination (its type, its form, then a sign-in if it needs one), or edits a saved one. -->
<script lang="ts">
  import ComponentForm from '../form/ComponentForm.svelte';
  import type { Values } from '../form/schema';
  import SignIn from '../form/SignIn.svelte';
  import type { ComponentKind } from '../generated/types';
  import { ask } from '../lib/api';
  import { configured, ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Confirm from '../parts/Confirm.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import { introduce } from './catalog';

  let { kind, name }: { kind: ComponentKind; name?: string } = $props();

  const hub = useHub();
  const entries = $derived(ofKind(hub.catalog, kind));
  const saved = $derived(name === undefined ? undefined : configured(hub.configuration, { kind, name }));
  let chosen = $state<string>();
  let signingIn = $state<string>();
  let removing = $state(false);

  const type = $derived(saved?.type ?? chosen);
  const title = $derived(type ? `${name ?? 'Add'}: ${introduce(entries, type).title}` : (name ?? `Add a ${kind}`));
  const unfinished = $derived(
    hub.status.components.find((each) => each.kind === kind && each.name === name)?.unfinished,
  );

  function finish(remark: string) {
    nav.close();
    nav.say(remark);
  }

  function onsaved(savedAs: string, settings: Values) {
    if (settings.oauth && !name) signingIn = savedAs;
    else finish(name ? `Saved ${savedAs}` : `Added ${savedAs}. Use it in a rule next.`);
  }

  async function remove(name: string) {
    const edit = { type: 'remove_component', component: { kind, name } } as const;
    await ask({ type: 'edit', revision: hub.configuration.revision, edits: [edit] });
    finish(`Removed ${name}`);
  }
</script>

<Sheet {title} onclose={() => nav.close()}>
  {#if signingIn}
    <p>{signingIn} is saved. Sign in with your browser to give Waybill access.</p>
    <SignIn component={{ kind, name: signingIn }} ondone={() => finish('Signed in')} />
  {:else if type}
    {#if saved?.settings.oauth}<SignIn component={{ kind, name: saved.name }} ondone={() => finish('Signed in')} />{/if}
    <ComponentForm {kind} {type} {saved} {onsaved} oncancel={() => (saved ? nav.close() : (chosen = undefined))}>
      {#snippet actions()}
        {#if saved}<button type="button" class="button quiet danger" onclick={() => (removing = true)}>
            Remove…
          </button>{/if}
      {/snippet}
    </ComponentForm>
  {:else if name}
    <p>It is no longer in the configuration file.</p>
  {:else}
    <ul>
      {#each entries as entry (entry.type)}
        {const { title, description } = $derived(introduce(entries, entry.type))}
        <li class="card">
          <button class="entry" onclick={() => (chosen = entry.type)}>
            <strong>{title}</strong>
            <span class="soft small">{description}</span>
          </button>
        </li>
      {/each}
    </ul>
  {/if}
</Sheet>

{#if removing && name}
  <Confirm title="Remove {name}?" verb="Remove" run={() => remove(name)} onclose={() => (removing = false)}>
    <p>
      Its history stays. {#if unfinished}It still has unfinished work, which will then need you.{/if}
    </p>
  </Confirm>
{/if}

<style>
  ul {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 8px;
  }
  .entry {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
</style>
