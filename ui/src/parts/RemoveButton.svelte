<script lang="ts">
  import Icon from './Icon.svelte';

  let { what, onclick }: { what: string; onclick: () => void } = $props();
</script>

<button type="button" class="button quiet" aria-label="Remove {what}" title="Remove" {onclick}>
  <Icon name="close" size={14} />
</button>
