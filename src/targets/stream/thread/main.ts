// The entry point of a consumer's own thread.
import { workerData } from 'node:worker_threads';
import { runBundle } from '../../../platform/bundle.js';
import type { ThreadSetup } from './messages.js';

runBundle((workerData as ThreadSetup).bundle);
