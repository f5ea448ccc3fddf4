import type { TrailEvent } from '../../../model/event.js';
import { ABSENT_LENGTH } from '../../../model/record-cursor.js';
import { RecordKind, type TransactionHeader } from '../../../model/record.js';
import { fullName, type Table } from '../../../model/table.js';
import { JsonWriter } from '../../stream/json-writer.js';
import type { RowOutput } from '../../stream/row-stream.js';
import type { Row } from '../../stream/row.js';
import { CommittedReader } from '../client/committed-reader.js';
import { partitionOf } from '../client/partitioner.js';
import type { Message } from '../client/record-batch.js';
import type { Partition } from '../client/transactional-writer.js';
import { kafkaErrors } from '../errors.js';
import { KafkaOutput } from '../kafka-output.js';
import { Envelope, type Operation } from './envelope.js';

const NEW_KEY = Buffer.from('__debezium.newkey');
const OLD_KEY = Buffer.from('__debezium.oldkey');
const UNLOGGED = Buffer.from('redoline.unlogged');
const LONGEST_TOPIC_NAME = 249;

interface Topic {
  readonly tableName: string;
  readonly partitions: readonly Partition[];
  written: boolean;
}

interface Route {
  readonly topic: Topic;
  readonly envelope: Envelope;
}

type Header = NonNullable<Message['headers']>[number];

/** In an update, a column that is left out did not change; so it has its old value, if that is known. */
function fillUnchanged({ before, after }: Row): void {
  for (let span = 0; span < after.length; span += 2) {
    if (after[span + 1] !== ABSENT_LENGTH) continue;
    after[span] = before[span]!;
    after[span + 1] = before[span + 1]!;
  }
}

function keyChanged({ bytes, before, after }: Row, keyPlaces: readonly number[]): boolean {
  return keyPlaces.some((place) => {
    const length = before[2 * place + 1]!;
    if (length === ABSENT_LENGTH) return false;
    if (length !== after[2 * place + 1]) return true;
    const from = before[2 * place]!;
    const to = after[2 * place]!;
    return length > 0 && bytes.compare(bytes, from, from + length, to, to + length) !== 0;
  });
}

/** Debezium gives an update no `before` when only the key is known. */
function knowsOldValues({ table, before }: Row, keyPlaces: readonly number[]): boolean {
  return table.columns.some(
    (_, place) => before[2 * place + 1] !== ABSENT_LENGTH && !keyPlaces.includes(place),
  );
}

function allLogged(image: Int32Array): boolean {
  for (let span = 1; span < image.length; span += 2) if (image[span] === ABSENT_LENGTH) return false;
  return true;
}

function unloggedHeader({ table, after }: Row): Header[] {
  if (allLogged(after)) return [];
  const names = table.columns
    .filter((_, place) => after[2 * place + 1] === ABSENT_LENGTH)
    .map(({ name }) => name);
  return [[UNLOGGED, Buffer.from(JSON.stringify(names))]];
}

/** Sends each table's changes to its own topic. */
export class TableTopics extends KafkaOutput implements RowOutput {
  private readonly topics = new Map<string, Topic>();
  private readonly routes = new WeakMap<Table, Route>();
  private readonly key = new JsonWriter();
  private readonly value = new JsonWriter();

  row(row: Row, transaction: TransactionHeader): Promise<void> | undefined {
    const route = this.routes.get(row.table);
    if (!route) return this.route(row.table).then(() => this.row(row, transaction));
    switch (row.kind) {
      case RecordKind.insert:
        this.sendRow(route, 'c', row, transaction);
        break;
      case RecordKind.load:
        this.sendRow(route, 'r', row, transaction);
        break;
      case RecordKind.update:
      case RecordKind.put:
        this.sendUpdate(route, row, transaction);
        break;
      default:
        this.sendRow(route, 'd', row, transaction);
    }
    return this.writer.congested ? this.writer.flush() : undefined;
  }

  async event(event: TrailEvent, transaction: TransactionHeader): Promise<void> {
    if (event.kind === 'truncate') {
      for (const table of event.tables) this.sendTruncate(await this.route(table), transaction);
    } else if (event.kind === 'load-begin') {
      const route = await this.route(event.table);
      // The load replaces what consumers have, and says nothing of the rows that are gone.
      if (!event.table.additive && (await this.hasMessages(route.topic)))
        this.sendTruncate(route, transaction);
    }
  }

  private sendUpdate(route: Route, row: Row, transaction: TransactionHeader): void {
    fillUnchanged(row);
    if (!keyChanged(row, route.envelope.keyPlaces)) return this.sendRow(route, 'u', row, transaction);
    const keyOf = (image: Int32Array): Buffer => {
      const out = new JsonWriter();
      route.envelope.writeKey(out, row, image);
      return out.view();
    };
    this.sendRow(route, 'd', row, transaction, [NEW_KEY, keyOf(row.after)]);
    this.sendRow(route, 'c', row, transaction, [OLD_KEY, keyOf(row.before)]);
  }

  private sendRow(
    route: Route,
    op: Operation,
    row: Row,
    transaction: TransactionHeader,
    header?: Header,
  ): void {
    const { envelope, topic } = route;
    const isDelete = op === 'd';
    const withBefore = isDelete || (op === 'u' && knowsOldValues(row, envelope.keyPlaces));
    if (envelope.hasKey) envelope.writeKey(this.key, row, isDelete ? row.before : row.after);
    envelope.writeValue(this.value, op, transaction, row, withBefore);
    const headers = isDelete ? [] : unloggedHeader(row);
    if (header) headers.push(header);
    const key = envelope.hasKey ? this.key : undefined;
    const { partitions } = topic;
    // Rows with no key share a partition, which keeps them in order.
    const partition =
      partitions[key && partitions.length > 1 ? partitionOf(key.view(), partitions.length) : 0]!;
    this.writer.add(partition, { key, value: this.value, headers });
    if (isDelete && key && this.settings.tombstones) this.writer.add(partition, { key, headers });
    topic.written = true;
  }

  private sendTruncate({ envelope, topic }: Route, transaction: TransactionHeader): void {
    envelope.writeValue(this.value, 't', transaction);
    this.writer.add(topic.partitions[0]!, { value: this.value });
  }

  private async hasMessages({ written, partitions }: Topic): Promise<boolean> {
    if (written) return true;
    for (const { topic, index } of partitions) {
      const reader = new CommittedReader(this.cluster, topic, index);
      const first = await reader.firstOffset();
      if (first > 0n || (await reader.firstBetween(first, await reader.settledOffset()))) return true;
    }
    return false;
  }

  private async route(table: Table): Promise<Route> {
    const { settings, cluster } = this;
    const tableName = fullName(table);
    const name = `${settings.prefix}.${tableName}`.replace(/[^\w.-]/g, '_').slice(0, LONGEST_TOPIC_NAME);
    let topic = this.topics.get(name);
    if (!topic) {
      const count = await cluster.ensureTopic(name, {
        partitions: settings.partitions,
        settings: settings.topicSettings,
      });
      const partitions = Array.from({ length: count }, (_, index) => ({ topic: name, index, sequence: 0 }));
      this.topics.set(name, (topic = { tableName, partitions, written: false }));
    }
    if (topic.tableName !== tableName) {
      throw kafkaErrors.topicClash(`${topic.tableName} and ${tableName} would both go to ${name}.`);
    }
    const route = { topic, envelope: new Envelope(table, name, settings, cluster.environment.clock) };
    this.routes.set(table, route);
    return route;
  }
}
