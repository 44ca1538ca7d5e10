import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [svelte({ configFile: false, compilerOptions: { runes: true } })],
  // The app's build script names a folder outside this one, which Vite would not empty unasked.
  build: { emptyOutDir: true, assetsInlineLimit: 0, modulePreload: false },
});
