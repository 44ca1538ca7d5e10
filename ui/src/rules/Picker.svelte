<!-- Chooses some of the configured sources or destinations. Sources can also be chosen by their tags. -->
<script lang="ts">
  import { count } from '../lib/format';
  import { listOf, ofKind, useHub } from '../lib/hub';
  import { nav } from '../lib/nav.svelte';
  import MultiSelect from '../parts/MultiSelect.svelte';
  import { allTags } from '../settings/list';

  interface Props {
    label: string;
    kind: 'source' | 'destination';
    chosen: string[];
    error?: string;
  }

  let { label, kind, chosen = $bindable(), error }: Props = $props();

  const hub = useHub();
  const all = $derived(ofKind(hub.configuration, kind));
  const names = $derived(all.map((each) => ({ value: each.name, note: listOf(each, 'tags').join(', ') })));
  const tags = $derived(
    allTags(all)
      .map((tag) => {
        const tagged = all.filter((each) => listOf(each, 'tags').includes(tag));
        return { value: `tag:${tag}`, label: `All tagged ${tag}`, note: count(tagged.length, 'source') };
      })
      .filter(({ value }) => !all.some(({ name }) => name === value)),
  );

  const onadded = (name: string) => (chosen = [...chosen, name]);
</script>

<MultiSelect {label} options={[...tags, ...names]} {error} bind:chosen>
  <button type="button" class="link" onclick={() => nav.open({ type: 'component', kind, onadded })}>New {kind}…</button>
</MultiSelect>
