<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import type { BranchDefinition } from '../generated/types';
  import MessageFields from './MessageFields.svelte';
  import type { ErrorAt } from './mistakes';
  import Picker from './Picker.svelte';
  import type { Variable } from './variables';
  import When from './When.svelte';

  interface Props {
    branch: BranchDefinition;
    index: number;
    isLast: boolean;
    isDigest: boolean;
    variables: Variable[];
    errorAt: ErrorAt;
    /** The buttons beside its heading. */
    children: Snippet;
  }

  let { branch = $bindable(), index, isLast, isDigest, variables, errorAt, children }: Props = $props();

  const OWN = ['text', 'title', 'html', 'attach', 'approve'] as const;
  const ownError = (key: string) => errorAt(`then.${index}.${key}`);
  let unfolded = $state(untrack(() => OWN.some((key) => (branch[key] ?? null) !== null)));

  $effect(() => {
    if (OWN.some(ownError)) unfolded = true;
  });
</script>

<fieldset class="card padded stack" aria-label="Branch {index + 1}">
  <div class="row"><h3 class="grow">Branch {index + 1}</h3>{@render children()}</div>
  <div data-key="then.{index}.when">
    <When without={isLast ? 'no earlier branch holds' : ''} {variables} error={ownError('when')} bind:expression={branch.when} />
  </div>
  <div data-key="then.{index}.to"><Picker label="To" kind="destination" error={ownError('to')} bind:chosen={branch.to} /></div>
  <details bind:open={unfolded}>
    <summary>Its own message</summary>
    <div class="stack"><MessageFields of="branch" {isDigest} {variables} errorAt={ownError} bind:message={branch} /></div>
  </details>
</fieldset>
