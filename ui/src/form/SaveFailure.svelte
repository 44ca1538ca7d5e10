<!-- Why a form was not saved, with the ways out. A mistake in one field is shown there instead. -->
<script lang="ts">
  import { useHub } from '../lib/hub';
  import type { Task } from '../lib/live.svelte';
  import Button from '../parts/Button.svelte';
  import Failure from '../parts/Failure.svelte';
  import Conflict from './Conflict.svelte';
  import { withLabels, type Form, type Placed } from './errors';
  import FileMistake from './FileMistake.svelte';

  interface Props {
    task: Task;
    placed: Placed | undefined;
    fields: Form['fields'];
    save: () => Promise<void>;
    saveWithPlainSecrets: () => Promise<void>;
    reload: () => void;
    overwrite: () => Promise<void>;
  }

  let { task, placed, fields, save, saveWithPlainSecrets, reload, overwrite }: Props = $props();

  const hub = useHub();
</script>

{#if hub.configuration.error}
  <FileMistake brief />
{:else if task.error?.code === 'keyring'}
  <Failure error={{ ...task.error, remedy: 'Unlock or start it, then try again.' }}>
    <p>You can keep the secret in the configuration file instead, unencrypted.</p>
    <Button {task} run={save}>Try the keyring again</Button>
    <Button {task} run={saveWithPlainSecrets}>Keep it in the file</Button>
  </Failure>
{:else if task.error?.code === 'conflict'}
  <Conflict {task} {reload} {overwrite} />
{:else if task.error && placed && placed.key === undefined}
  <Failure error={{ ...task.error, message: placed.text, remedy: withLabels(task.error.remedy ?? '', fields) }} />
{/if}
