import type { ConsumerContext, TrailConsumer } from '../../model/feed.js';
import type { AdapterContext } from '../../platform/adapter-context.js';
import { createInThread } from '../stream/thread/threaded-consumer.js';

const LINES = { load: () => import('./consumer.js'), bundle: 'jsonl' } as const;

/** The target `jsonl:FILE`. */
export function createJsonlConsumer(adapter: AdapterContext, consumer: ConsumerContext): TrailConsumer {
  return createInThread(LINES, adapter, consumer, undefined);
}
