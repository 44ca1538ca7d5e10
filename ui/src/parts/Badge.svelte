<script lang="ts">
  import type { Badge } from '../lib/words';
  import Icon from './Icon.svelte';

  let { tone, label }: Badge = $props();
</script>

<span class="badge small"><Icon name={tone} size={14} />{label}</span>

<style>
  .badge {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 5px;
    vertical-align: middle;
    white-space: nowrap;
  }
</style>
