// The Kafka library is slow to load, so only the thread that talks to the brokers loads it.
import type { ConsumerContext, TrailConsumer } from '../../model/feed.js';
import type { Finding } from '../../model/finding.js';
import type { AdapterContext } from '../../platform/adapter-context.js';
import { lateConsumer } from '../stream/late-consumer.js';
import { StreamConsumer } from '../stream/stream-consumer.js';
import { createInThread } from '../stream/thread/threaded-consumer.js';
import type { KafkaTrail } from './carrier/kafka-trail.js';
import type { KafkaOptions } from './options.js';
import { kafkaSettings } from './settings.js';

const DEBEZIUM = {
  load: () => import('./debezium/consumer.js'),
  bundle: 'debezium',
} as const;

/** The target `kafka://…`. */
export function createKafkaConsumer(
  adapter: AdapterContext,
  consumer: ConsumerContext,
  options: KafkaOptions,
): TrailConsumer {
  const settings = kafkaSettings(adapter.url, options, adapter.pipeline);
  if (settings.format === 'debezium') return createInThread(DEBEZIUM, adapter, consumer, settings);
  return lateConsumer(async () => {
    const { TrailTopicWriter } = await import('./carrier/trail-topic-writer.js');
    const writer = new TrailTopicWriter(adapter, settings, () => consumer.superseded());
    return new StreamConsumer(consumer, writer, adapter.clock);
  });
}

/** Looks for what would stop delivery, and changes nothing. */
export async function checkKafka(adapter: AdapterContext, options: KafkaOptions): Promise<Finding[]> {
  const settings = kafkaSettings(adapter.url, options, adapter.pipeline);
  return (await import('./check.js')).findFaults(adapter, settings);
}

/** The source `kafka://…`: the trail that a target with `format=trail` wrote. */
export async function openKafkaTrail(adapter: AdapterContext, options: KafkaOptions): Promise<KafkaTrail> {
  const settings = kafkaSettings(adapter.url, options, adapter.pipeline);
  return (await import('./carrier/kafka-trail.js')).KafkaTrail.open(adapter, settings);
}
