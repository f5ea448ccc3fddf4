import * as z from 'zod';
import { duration, size } from '../platform/quantities.js';

const interval = duration.refine((ms) => ms > 0 && ms < 2 ** 31, 'expected more than 0 and under 24 days');

export const extractOptions = z.strictObject({
  memory: size.prefault('64MB').describe('For all open transactions together; the largest go to disk first.'),
  checkpointInterval: interval
    .prefault('5m')
    .describe("Between Bounded Recovery checkpoints, by this machine's clock or the log's."),
  warnAfter: duration.prefault('1h').describe('Warn of transactions that have been open this long.'),
  warnInterval: interval.prefault('5m').describe('How often to look for them.'),
  heartbeatInterval: interval
    .prefault('5s')
    .describe('How often an idle source has its position written to the trail.'),
  sequenceInterval: interval.prefault('30s').describe("How often sequences' values are copied."),
  keepHistory: duration.prefault('400d').describe('How long replaced table definitions are kept.'),
  loadWorkers: z.int().min(1).max(64).default(2).describe('How many chunks of a load are read at once.'),
  loadAhead: size
    .prefault('48MB')
    .describe(
      "How far a load reads ahead of the fastest target. More takes disk, and frees the source's snapshot sooner.",
    ),
});

export type ExtractOptions = z.output<typeof extractOptions>;
