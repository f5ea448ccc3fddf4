// The command and its threads run from bundles that scripts/build.js has compiled beforehand. Node would
// take several times as long to find, read and compile their modules.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { packagePath } from './package-path.js';

export type BundleName = 'command' | 'jsonl' | 'debezium';

export function bundlePath(name: BundleName): string {
  return packagePath(`dist/bundle/${name}.js`);
}

/** V8 checks little more than its version, and can crash on bytecode from another build of Node. */
export function bytecodePath(name: BundleName): string {
  const build = JSON.stringify([process.platform, process.arch, process.versions, process.config]);
  return packagePath(`dist/bundle/${name}.${crc32(build).toString(16)}.bytecode`);
}

export function compileBundle(name: BundleName): Script {
  const [filename, bytecode] = [bundlePath(name), bytecodePath(name)];
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  return new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
}

export function runBundle(name: BundleName): void {
  const start = compileBundle(name).runInThisContext() as (require: NodeJS.Require, url: string) => void;
  start(createRequire(bundlePath(name)), pathToFileURL(bundlePath(name)).href);
}
