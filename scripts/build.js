// Compiles src/ to dist/, a file for a file, and then bundles the command and its threads.
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';
import { makeBundles } from './bundle.js';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/**/*.ts'],
  format: 'esm',
  target: 'node20',
  platform: 'node',
  outbase: 'src',
  outdir: 'dist',
});
await makeBundles();
chmodSync('dist/cli/main.js', 0o755);
