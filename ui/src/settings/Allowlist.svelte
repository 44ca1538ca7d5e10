<script lang="ts">
  import { tick } from 'svelte';
  import { checkSenders } from '../form/saving';
  import { ask } from '../lib/api';
  import { count, shorten } from '../lib/format';
  import { allowsEveryone, configured, editPart, listOf, useHub } from '../lib/hub';
  import { Task } from '../lib/live.svelte';
  import { nav } from '../lib/nav.svelte';
  import Failure from '../parts/Failure.svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import Removal from './Removal.svelte';
  import { parseSenders } from './senders';
  import TurnedAway from './TurnedAway.svelte';

  /** In its source's form, it has no need to name the source or its denied senders. */
  let { source, inForm = false }: { source: string; inForm?: boolean } = $props();

  const hub = useHub();
  const task = new Task();
  const component = $derived({ kind: 'source', name: source } as const);
  const saved = $derived(configured(hub.configuration, component));
  const entries = $derived(listOf(saved, 'allow'));
  const denied = $derived(listOf(saved, 'deny'));
  const isOpen = $derived(saved !== undefined && allowsEveryone(saved));
  const unlisted = $derived(saved?.settings.allow === undefined && !saved?.closed);

  let typed = $state('');
  let section: HTMLElement;
  let limiting = $state(false);
  let removing = $state<string>();
  const senders = $derived(parseSenders(typed));

  const who = $derived(
    isOpen
      ? `Everyone is allowed${denied.length > 0 ? ' who is not denied' : ''}`
      : entries.length === 0
        ? 'Nobody is allowed yet'
        : `${count(entries.length, 'entry', 'entries')}`,
  );

  async function add() {
    if (senders.length === 0 || !saved) return;
    await checkSenders(saved.type, senders);
    if (unlisted) {
      const draft = { type: saved.type, settings: { ...saved.settings, allow: senders } };
      await editPart(saved, (now) => configured(now, component), { type: 'set_component', component, draft });
    } else {
      await ask({ type: 'allow', source, senders, replay: false });
    }
    nav.say(`Allowed ${count(senders.length, 'sender')}`);
    typed = '';
  }

  async function limit() {
    limiting = true;
    await tick();
    section.querySelector('textarea')?.focus();
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void task.run(add);
  }
</script>

<section class="card padded tight" aria-label="Allowlist of {source}" bind:this={section}>
  <div class="row">
    <h2>{inForm ? 'Allowed senders' : source}</h2>
    <span class="grow soft">{who}</span>
    {#if unlisted && !limiting}<button type="button" class="link" onclick={limit}>Allow only some…</button>{/if}
  </div>
  {#if entries.length > 0}
    <ul class="row wrap">
      {#each entries as entry, index (index)}
        <li class="row">
          {entry === '*' ? 'Everyone (*)' : entry}<RemoveButton what={entry} onclick={() => (removing = entry)} />
        </li>
      {/each}
    </ul>
  {/if}
  {#if !unlisted || limiting}
    <div class="row add">
      <textarea
        rows={Math.min(6, typed.split('\n').length)}
        aria-label="Senders to allow"
        aria-invalid={task.error !== undefined}
        placeholder="An address, @domain, phone number or id, or paste several"
        spellcheck="false"
        bind:value={typed}
        oninput={() => (task.error = undefined)}
        {onkeydown}
        {@attach (area) => area.setCustomValidity(senders.length > 0 ? 'Press Add beside the senders that you typed, or clear them' : '')}
      ></textarea>
      <button type="button" class="button" aria-disabled={senders.length === 0} onclick={() => task.run(add)}>
        {senders.length > 1 ? `Add ${senders.length}` : 'Add'}
      </button>
    </div>
    {#if senders.length > 0 && senders.join() !== typed.trim()}
      <p class="soft small">This allows {shorten(senders.join(', '), 300)}</p>
    {/if}
    {#if inForm}<p class="soft small">A change here is saved at once.</p>{/if}
    {#if unlisted}<p class="soft small">
        From then on everyone else is rejected, and their unsent messages are dropped.
      </p>{/if}
    <Failure error={task.error} />
  {/if}
  {#if denied.length > 0 && !inForm}
    <p>
      <span class="soft">Denied, whatever the allowlist says:</span>
      {denied.join(', ')}
      <button class="link" onclick={() => nav.open({ type: 'component', ...component })}>Change…</button>
    </p>
  {/if}
  <TurnedAway {source} />
</section>

{#if removing !== undefined}
  <Removal {source} sender={removing} isLast={entries.length === 1} onclose={() => (removing = undefined)} />
{/if}

<style>
  section {
    gap: 8px;
  }
  ul {
    gap: 6px;
  }
  li {
    gap: 0;
    padding-left: 10px;
    border-radius: 7px;
    background: var(--sunk);
  }
  .add {
    align-items: start;
  }
  .add .button {
    height: 30px;
  }
  textarea {
    resize: none;
  }
</style>
