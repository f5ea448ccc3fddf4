import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchDirectory } from '../support/machine.js';

const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();

test.each(['command', 'jsonl', 'debezium'])('V8 takes the bytecode of the %s bundle', (name) => {
  const script = `import { compileBundle } from './dist/platform/bundle.js';
    console.log(String(compileBundle('${name}').cachedDataRejected))`;
  expect(node('--input-type=module', '--eval', script)).toBe('false');
});

test('the command runs with no bytecode for its build of Node', () => {
  const copy = scratchDirectory();
  cpSync('dist', join(copy, 'dist'), { recursive: true, filter: (path) => !path.endsWith('.bytecode') });
  cpSync('package.json', join(copy, 'package.json'));
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  expect(node(join(copy, 'dist/cli/main.js'), '--version')).toBe(
    JSON.parse(readFileSync('package.json')).version,
  );
});

test('the licences of the bundled libraries come with them', () => {
  const licences = readFileSync('dist/bundle/LICENSES.md', 'utf8');
  for (const name of ['pg', 'zod', 'commander', '@platformatic/kafka'])
    expect(licences).toContain(`## ${name} `);
});
