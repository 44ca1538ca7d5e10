<!-- A rule's condition, as simple rows where it can be and as an expression otherwise. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import { fromExpression, SUBJECTS, TESTS, testsFor, toExpression, type Condition } from './conditions';

  let { expression = $bindable() }: { expression: string } = $props();

  let simple = $state(untrack(() => fromExpression(expression)));
  const simplified = $derived(fromExpression(expression));

  // Only an edit rewrites the expression, so that one written by hand keeps its spelling.
  function commit() {
    if (simple) expression = toExpression(simple);
  }

  function keepTestFitting(condition: Condition) {
    const tests = testsFor(condition.subject);
    if (!tests.includes(condition.test)) condition.test = tests[0] ?? 'contains';
  }

  function remove(index: number) {
    simple?.list.splice(index, 1);
    commit();
  }
</script>

<fieldset class="tight" aria-label="When" oninput={commit} onchange={commit}>
  <div class="row">
    <strong>When</strong>
    {#if simple && simple.list.length > 1}
      <select class="fit" aria-label="How the conditions combine" bind:value={simple.join}>
        <option value="and">all of these hold</option>
        <option value="or">any of these holds</option>
      </select>
    {:else if simple?.list.length === 0}<span class="soft">every item</span>{/if}
  </div>
  {#if simple}
    {const { list } = $derived(simple)}
    {#each list as condition, index (condition)}
      <div class="row">
        <select
          class="fit"
          aria-label="Field"
          bind:value={condition.subject}
          onchange={() => keepTestFitting(condition)}
        >
          {#each Object.entries(SUBJECTS) as [subject, label] (subject)}<option value={subject}>{label}</option>{/each}
        </select>
        <select class="fit" aria-label="Comparison" bind:value={condition.test}>
          {#each testsFor(condition.subject) as test (test)}<option value={test}>{TESTS[test].label}</option>{/each}
        </select>
        <input
          aria-label="Value"
          placeholder={condition.test === 'attachment' ? '*.pdf' : condition.test === 'domain' ? 'example.org' : ''}
          spellcheck="false"
          bind:value={condition.value}
        />
        <RemoveButton what="this condition" onclick={() => remove(index)} />
      </div>
    {/each}
    <div class="row">
      <button type="button" class="link" onclick={() => list.push({ subject: 'title', test: 'contains', value: '' })}>
        Add a condition
      </button>
      <span class="grow"></span>
      <button type="button" class="link" onclick={() => (simple = undefined)}>Write an expression</button>
    </div>
  {:else}
    <textarea
      class="mono"
      rows="2"
      aria-label="Expression"
      placeholder="'rust' in title | lower"
      spellcheck="false"
      bind:value={expression}></textarea>
    <div class="row">
      <p class="grow soft small">MiniJinja, with source, sender, title, text, url, time, attachments and fields.</p>
      {#if simplified}<button type="button" class="link" onclick={() => (simple = simplified)}>
          Use simple conditions
        </button>{/if}
    </div>
  {/if}
</fieldset>
