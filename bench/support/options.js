import { parseArgs } from 'node:util';

/** `--scale`, `--runs`, `--alone`, the names of the workloads to run, and a benchmark's own flags as for `parseArgs`. */
export function benchmarkOptions(own = {}) {
  const options = {
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    alone: { type: 'boolean' },
    ...own,
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  return { ...values, scale: Number(values.scale), runs: Number(values.runs), workloads: positionals };
}
