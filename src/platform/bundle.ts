// The command and its threads run from bundles that scripts/build.js has compiled beforehand. Node would
// take several times as long to find, read and compile their modules.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { packagePath } from './package-path.js';

export type BundleName = 'command' | 'jsonl' | 'debezium';

export function runBundle(name: BundleName): void {
  const filename = packagePath(`dist/bundle/${name}.js`);
  // Another version of Node passes the bytecode over, and compiles the text.
  const cachedData = readFileSync(`${filename}.bytecode`);
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  const start = script.runInThisContext() as (require: NodeJS.Require, importMetaUrl: string) => void;
  start(createRequire(filename), pathToFileURL(filename).href);
}
