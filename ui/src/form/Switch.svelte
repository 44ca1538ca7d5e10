<script lang="ts">
  interface Props {
    label: string;
    help?: string;
    checked: boolean;
  }

  let { label, help, checked = $bindable() }: Props = $props();
  const id = $props.id();
</script>

<div>
  <label class="row">
    <input type="checkbox" aria-describedby={help ? id : undefined} bind:checked /><strong>{label}</strong>
  </label>
  {#if help}<p {id} class="soft small">{help}</p>{/if}
</div>

<style>
  label {
    width: fit-content;
  }
  p {
    padding-left: 23px;
  }
</style>
