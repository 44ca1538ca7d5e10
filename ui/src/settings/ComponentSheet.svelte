<!-- Adds a source or destination (its type, its form, then a sign-in if it needs one), or edits a saved one. -->
<script lang="ts">
  import ComponentForm from '../form/ComponentForm.svelte';
  import type { Values } from '../form/schema';
  import SignIn from '../form/SignIn.svelte';
  import type { ComponentKind, Configured } from '../generated/types';
  import { configured, ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import Callout from '../parts/Callout.svelte';
  import Sheet from '../parts/Sheet.svelte';
  import Tiles from '../parts/Tiles.svelte';
  import Allowlist from './Allowlist.svelte';
  import { hasSenders, introduce } from './catalog';
  import Reasons from './Reasons.svelte';
  import RemoveComponents from './RemoveComponents.svelte';

  /** `onadded` lets the form that asked for a new one choose it. */
  let { kind, name, onadded }: { kind: ComponentKind; name?: string; onadded?: (name: string) => void } = $props();

  const hub = useHub();
  const entries = $derived(ofKind(hub.catalog, kind));
  const types = $derived(
    entries.map(({ type }) => {
      const { title, description } = introduce(entries, type);
      return { type, title, summary: description };
    }),
  );
  const inFile = $derived(name === undefined ? undefined : configured(hub.configuration, { kind, name }));
  // A rename takes the name out of the file before it has ended, and its form must stay to say how it went.
  let lastInFile: Configured | undefined;
  const saved = $derived.by(() => (lastInFile = inFile ?? lastInFile));

  let chosen = $state<string>();
  let changed = $state(false);
  let signingIn = $state<string>();
  let remarks = $state<string[]>([]);
  let removing = $state(false);

  const type = $derived(saved?.type ?? chosen);
  const isEditing = $derived(type !== undefined && !signingIn && remarks.length === 0);
  const title = $derived(type ? `${name ?? 'Add'}: ${introduce(entries, type).title}` : (name ?? `Add a ${kind}`));

  function finish(remark: string) {
    nav.close();
    nav.say(remark);
  }

  function onsaved(savedAs: string, settings: Values, toTell: string[]) {
    onadded?.(savedAs);
    if (settings.oauth && !name) signingIn = savedAs;
    else if (toTell.length > 0) remarks = toTell;
    else if (name) finish(`Saved ${savedAs}`);
    else finish(nav.page === `${kind}s` ? `Added ${savedAs}. Use it in a rule next.` : `Added ${savedAs}`);
  }
</script>

<Sheet {title} changed={isEditing && changed} onclose={() => nav.close()}>
  {#if signingIn}
    <p>{signingIn} is saved. Sign in with your browser to give Waybill access.</p>
    <SignIn component={{ kind, name: signingIn }} ondone={() => finish('Signed in')} />
  {:else if remarks.length > 0}
    <Callout tone="warn"><p><strong>It is saved.</strong> {remarks.join('\n')}</p></Callout>
    <div><button class="button" onclick={() => nav.close()}>Done</button></div>
  {:else if type}
    {#if saved}<Reasons component={{ kind, name: saved.name }} />{/if}
    {#if saved?.settings.oauth}<SignIn component={{ kind, name: saved.name }} ondone={() => finish('Signed in')} />{/if}
    <ComponentForm
      {kind}
      {type}
      {saved}
      {onsaved}
      onchanged={(now) => (changed = now)}
      oncancel={() => (saved ? nav.close() : (chosen = undefined))}
    >
      {#if kind === 'source' && inFile && hasSenders(inFile)}<Allowlist source={inFile.name} inForm />{/if}
      {#snippet actions()}
        {#if inFile}<button type="button" class="button quiet danger" onclick={() => (removing = true)}>
            Remove…
          </button>{/if}
      {/snippet}
    </ComponentForm>
  {:else if name}
    <p>It is no longer in the configuration file.</p>
  {:else}
    <Tiles label="Types of {kind}" choices={types} onchoose={(choice) => (chosen = choice.type)} />
  {/if}
</Sheet>

{#if removing && name}
  <RemoveComponents {kind} names={[name]} onremoved={() => nav.close()} onclose={() => (removing = false)} />
{/if}
