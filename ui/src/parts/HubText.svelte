<!-- A cause, remedy or note from the hub, with each setting called what its field is called. -->
<script lang="ts">
  import type { ComponentRef } from '../generated/types';
  import { withFieldNames } from '../lib/fieldNames';
  import { hasHub, useHub } from '../lib/hub';
  import Prose from './Prose.svelte';

  /** `about` is the source or destination whose settings it would mean. */
  let { text, about }: { text: string | null; about?: ComponentRef } = $props();

  // An error can come before the hub has first answered.
  const hub = hasHub() ? useHub() : undefined;
</script>

<Prose text={withFieldNames(text ?? '', hub, about)} />
