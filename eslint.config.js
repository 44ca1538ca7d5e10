import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['target/', 'src-tauri/', 'ui/dist/', 'ui/src/generated/']),
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'] } },
  { ignores: ['ui/src/**'], languageOptions: { globals: globals.node } },
  {
    files: ['**/*.ts', '**/*.svelte'],
    extends: [ts.configs.strict],
  },
  {
    files: ['ui/src/**/*.{ts,svelte}'],
    extends: [svelte.configs.recommended],
    languageOptions: { globals: globals.browser },
  },
  {
    files: ['**/*.svelte', '**/*.svelte.ts'],
    languageOptions: { parserOptions: { parser: ts.parser } },
  },
);
