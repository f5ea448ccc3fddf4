// Compiles src/ to dist/, a file for a file, and then bundles the command and its threads.
import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: ['src/**/*.ts'],
  format: 'esm',
  target: 'node20',
  platform: 'node',
  outbase: 'src',
  outdir: 'dist',
});
// It uses a module that has only just been built.
await (await import('./bundle.js')).makeBundles();
chmodSync('dist/cli/main.js', 0o755);
