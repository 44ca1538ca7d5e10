<!-- Fix a source or destination in place, see its access check pass, then send what waited. -->
<script lang="ts">
  import CheckResult from '../form/CheckResult.svelte';
  import ComponentForm from '../form/ComponentForm.svelte';
  import SignIn from '../form/SignIn.svelte';
  import type { Checked, ComponentRef, Problem } from '../generated/types';
  import { ask, desktop } from '../lib/api';
  import { configured, useHub } from '../lib/hub';
  import { Live, Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import HubText from '../parts/HubText.svelte';
  import Step from '../parts/Step.svelte';
  import Steps from '../parts/Steps.svelte';
  import { blamesRule } from '../review/decisions';
  import RuleLinks from '../review/RuleLinks.svelte';
  import RetryStep from './RetryStep.svelte';

  interface Props {
    problem: Problem;
    component: ComponentRef;
    isListed: boolean;
  }

  let { problem, component, isListed }: Props = $props();

  const hub = useHub();
  const saved = $derived(configured(hub.configuration, component));
  const opening = new Task();
  const checking = new Task();
  // A failure that is new, or that has come back, takes back the ticks.
  const failure = $derived(JSON.stringify([problem.cause, problem.detail, problem.since]));
  let checked = $derived.by<Checked | undefined>(() => void failure);
  const needsEdit = $derived(problem.action?.type === 'edit');
  let editing = $derived(needsEdit);
  const refused = new Live(['jobs'], async () =>
    component.kind === 'destination' ? ask({ type: 'jobs', query: { destination: component.name, states: ['refused'], limit: 50 } }) : [],
  );
  // A check of the access says nothing of a rule, or of what a source goes on to read.
  const isFixed = $derived(checked && (component.kind === 'source' ? !isListed : !refused.value?.some(blamesRule)));
  // Only macOS has a place for this in its settings.
  const hasPermissionPane = navigator.userAgent.includes('Macintosh');

  async function check() {
    checked = undefined;
    checked = await ask({ type: 'test', component, draft: null });
    // A source has nothing to retry by hand: it catches up as soon as it is asked again.
    if (component.kind === 'source') await ask({ type: 'recheck' });
  }

  function fixed() {
    editing = false;
    void checking.run(check);
  }
</script>

<Steps>
  <Step title="Fix the cause" tone={isFixed ? 'good' : undefined}>
    <p><HubText text={problem.remedy} about={component} /></p>
    <RuleLinks jobs={refused.value ?? []} />
    <Failure error={refused.error} />
    {#if problem.action?.type === 'grant_permission' && hasPermissionPane}
      <div>
        <Button class="primary" task={opening} run={desktop.openPermissions}>Open the system’s settings</Button>
      </div>
      <Failure error={opening.error} />
    {:else if problem.action?.type === 'sign_in' || saved?.settings.oauth}
      <SignIn {component} ondone={fixed} />
    {/if}
    {#if saved && editing}
      <div class="card padded">
        <ComponentForm
          kind={component.kind}
          type={saved.type}
          {saved}
          inline
          onsaved={fixed}
          oncancel={() => (editing = false)}
        />
      </div>
    {:else if saved}
      <div><button class="link" onclick={() => (editing = true)}>Change the settings of {component.name}</button></div>
    {/if}
  </Step>

  {#if saved}
    <Step title="Check access" tone={checked ? 'good' : checking.error && 'bad'}>
      <CheckResult {checked} />
      <Failure error={checking.error} about={component} />
      {#if checked && isListed && component.kind === 'source'}
        <p>The problem is still listed. It ends by itself when {component.name} is next read and the cause is gone.</p>
      {/if}
      {#if !checked || (isListed && component.kind === 'source')}
        <div class="row">
          <Button task={checking} run={check}>{checking.busy ? 'Checking…' : 'Check access'}</Button>
          <span class="soft small">This sends no message.</span>
        </div>
      {/if}
    </Step>
  {/if}

  {#if component.kind === 'destination'}
    <RetryStep destination={component.name} isAsked={isListed && problem.action?.type === 'retry'} />
  {/if}
</Steps>
