<!-- A condition, as simple rows where it can be and as an expression otherwise. -->
<script lang="ts">
  import { tick, untrack } from 'svelte';
  import RemoveButton from '../parts/RemoveButton.svelte';
  import CodeInput from './CodeInput.svelte';
  import { fromExpression, SUBJECTS, TESTS, testsFor, toExpression, type Condition, type Subject } from './conditions';
  import type { Variable } from './variables';

  interface Props {
    expression: string | null | undefined;
    variables: Variable[];
    /** What it means to have no condition. */
    without: string;
    error?: string;
  }

  let { expression = $bindable(), variables, without, error }: Props = $props();

  const id = $props.id();
  let simple = $state(untrack(() => fromExpression(expression ?? '')));
  let fieldset: HTMLElement;
  const simplified = $derived(fromExpression(expression ?? ''));
  const hasAnswer = $derived(variables.some(({ code }) => code === 'result'));
  const subjectsFor = (chosen: Subject) =>
    Object.entries(SUBJECTS).filter(([subject]) => subject !== 'result' || hasAnswer || chosen === subject);
  const isAtFault = (list: Condition[], { value }: Condition) =>
    error !== undefined && (value.trim() === '' || list.every((each) => each.value.trim() !== ''));

  // Only an edit rewrites the expression, so that one written by hand keeps its spelling.
  function commit() {
    if (simple) expression = toExpression(simple);
  }

  function keepTestFitting(condition: Condition) {
    const tests = testsFor(condition.subject);
    if (!tests.includes(condition.test)) condition.test = tests[0] ?? 'contains';
  }

  async function focusLast(selector: string) {
    await tick();
    [...fieldset.querySelectorAll<HTMLElement>(selector)].at(-1)?.focus();
  }

  function add() {
    simple?.list.push(hasAnswer ? { subject: 'result', test: 'is', value: '' } : { subject: 'title', test: 'contains', value: '' });
    commit();
    void focusLast('input');
  }

  function remove(index: number) {
    simple?.list.splice(index, 1);
    commit();
  }

  function show(next: typeof simple) {
    simple = next;
    void focusLast(next ? '.link' : 'textarea');
  }
</script>

<fieldset class="tight" aria-label="When" oninput={commit} onchange={commit} bind:this={fieldset}>
  <div class="row">
    <strong>When</strong>
    {#if simple && simple.list.length > 1}
      <select class="fit" aria-label="How the conditions combine" bind:value={simple.join}>
        <option value="and">all of these hold</option>
        <option value="or">any of these holds</option>
      </select>
    {:else if !expression}<span class="soft">{without}</span>{/if}
  </div>
  {#if simple}
    {const { list } = $derived(simple)}
    {#each list as condition, index (condition)}
      <div class="row">
        <select class="fit" aria-label="Field" bind:value={condition.subject} onchange={() => keepTestFitting(condition)}>
          {#each subjectsFor(condition.subject) as [subject, label] (subject)}<option value={subject}>{label}</option>{/each}
        </select>
        <select class="fit" aria-label="Comparison" bind:value={condition.test}>
          {#each testsFor(condition.subject) as test (test)}<option value={test}>{TESTS[test].label}</option>{/each}
        </select>
        <input
          aria-label="Value"
          aria-invalid={isAtFault(list, condition)}
          aria-describedby={error && id}
          placeholder={condition.test === 'attachment' ? '*.pdf' : condition.test === 'domain' ? 'example.org' : ''}
          spellcheck="false"
          bind:value={condition.value}
        />
        <RemoveButton what="this condition" onclick={() => remove(index)} />
      </div>
    {/each}
    <div class="row">
      <button type="button" class="link" onclick={add}>Add a condition</button>
      <span class="grow"></span>
      <button type="button" class="link" onclick={() => show(undefined)}>Write an expression</button>
    </div>
  {:else}
    <CodeInput
      label="Expression"
      kind="expression"
      ties={{ 'aria-label': 'Expression', 'aria-invalid': error !== undefined, 'aria-describedby': error && id }}
      placeholder="'rust' in title | lower"
      {variables}
      bind:value={expression}
    />
    {#if simplified}<div><button type="button" class="link" onclick={() => show(simplified)}>Use simple conditions</button></div>{/if}
  {/if}
  {#if error}<p {id} class="flaw small" role="alert">{error}</p>{/if}
</fieldset>
