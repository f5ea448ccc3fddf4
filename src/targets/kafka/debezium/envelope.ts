import { formatRowid } from '../../../drivers/oracle/rowid.js';
import { ABSENT_LENGTH, NULL_LENGTH } from '../../../model/record-cursor.js';
import type { TransactionHeader } from '../../../model/record.js';
import { fullName, keyPlaces, type Column, type Table } from '../../../model/table.js';
import { toTemplate } from '../../../model/template.js';
import type { Clock } from '../../../platform/clock.js';
import { shortened } from '../../../replicat/halt.js';
import type { JsonWriter } from '../../stream/json-writer.js';
import type { Row } from '../../stream/row.js';
import { kafkaErrors } from '../errors.js';
import type { KafkaSettings } from '../settings.js';
import { field, fieldType, toJson, type FieldType } from './field-types.js';
import { sourceSchema, sourceWriter } from './source-block.js';

export type Operation = 'c' | 'u' | 'd' | 'r' | 't';

const PLACEHOLDER = '__debezium_unavailable_value';
const CLOSE_BRACE = 0x7d;
const NULL = Buffer.from('null');
const AFTER = toTemplate(',"after":');
const INT64 = { type: 'int64' };
const STRING = { type: 'string' };
const TRANSACTION = {
  type: 'struct',
  fields: [
    field('id', STRING, false),
    field('total_order', INT64, false),
    field('data_collection_order', INT64, false),
  ],
  name: 'event.block',
  version: 1,
};

interface Field extends FieldType {
  readonly column: Column;
  /** `,"name":` */
  readonly label: DataView;
  /** What stands for a value that was not logged, if the field is not simply left out. */
  readonly unavailable: Buffer | undefined;
  readonly inDelete: Buffer | undefined;
}

function describe(column: Column, table: Table, settings: KafkaSettings): Field {
  const type = fieldType(column.type, table, settings);
  const { kind, length } = column.type;
  const mayBeLarge =
    table.engine === 'postgres' || (length === undefined && (kind === 'text' || kind === 'binary'));
  const placeholder = kind === 'binary' ? Buffer.from(PLACEHOLDER).toString('base64') : PLACEHOLDER;
  const hasPlaceholder = mayBeLarge && (kind === 'binary' || type.schema.type === 'string');
  const unavailable = hasPlaceholder && !column.generated ? Buffer.from(`"${placeholder}"`) : undefined;
  const isSerial = kind === 'integer' && column.notNull && column.default?.startsWith('nextval(');
  const madeUp = column.notNull ? Buffer.from(toJson(type, type.zero)) : NULL;
  return {
    ...type,
    // Debezium gives a serial column this default, and a key's bytes choose its partition.
    schema: isSerial ? { ...type.schema, default: 0 } : type.schema,
    column,
    label: toTemplate(`,${JSON.stringify(column.name)}:`),
    unavailable,
    inDelete: table.engine === 'postgres' ? madeUp : unavailable,
  };
}

/** Writes the keys and values of one table's messages. An image is a row's spans, as in `Row`. */
export class Envelope {
  /** None if messages are keyed by ROWID, or have no key. */
  readonly keyPlaces: readonly number[];
  private readonly keyedByRowid: boolean;
  private readonly fields: readonly Field[];
  private readonly keyHead: Buffer;
  private readonly valueHead: Buffer;
  private readonly sourceText;
  private source?: {
    readonly transaction: TransactionHeader;
    readonly loaded: boolean;
    readonly bytes: Buffer;
  };
  private ending?: { readonly op: Operation; readonly nowMs: number; readonly bytes: Buffer };

  constructor(
    private readonly table: Table,
    topic: string,
    private readonly settings: KafkaSettings,
    private readonly clock: Clock,
  ) {
    const hasRowids = table.engine === 'oracle' && table.needsRowAddress === true;
    this.keyedByRowid = hasRowids && (settings.keyBy === 'rowid' || table.key.length === 0);
    this.keyPlaces = this.keyedByRowid ? [] : keyPlaces(table);
    this.fields = table.columns.map((column) => describe(column, table, settings));
    this.sourceText = sourceWriter(table, settings);

    const columns = this.fields.map(({ column, schema }) => field(column.name, schema, !column.notNull));
    const keyFields = this.keyedByRowid
      ? [field('ROWID', STRING, false)]
      : this.keyPlaces.map((at) => columns[at]);
    const image = { type: 'struct', fields: columns, name: `${topic}.Value` };
    const fields = [
      field('before', image, true),
      field('after', image, true),
      field('source', sourceSchema(table), false),
      field('transaction', TRANSACTION, true),
      field('op', STRING, false),
      ...['ts_ms', 'ts_us', 'ts_ns'].map((name) => field(name, INT64, true)),
    ];
    const head = (schema: object): string =>
      settings.schemas ? `{"schema":${JSON.stringify(schema)},"payload":` : '';
    this.keyHead = Buffer.from(
      head({ type: 'struct', fields: keyFields, optional: false, name: `${topic}.Key` }),
    );
    const envelope = { type: 'struct', fields, optional: false, name: `${topic}.Envelope`, version: 2 };
    this.valueHead = Buffer.from(`${head(envelope)}{"before":`);
  }

  get hasKey(): boolean {
    return this.keyedByRowid || this.keyPlaces.length > 0;
  }

  writeKey(out: JsonWriter, row: Row, image: Int32Array): void {
    out.restart(this.keyHead);
    const first = out.length;
    if (this.keyedByRowid) out.utf8(`,"ROWID":${rowidJson(row)}`);
    for (const place of this.keyPlaces) {
      const { label, column } = this.fields[place]!;
      if (image[2 * place + 1] === ABSENT_LENGTH) {
        throw kafkaErrors.keyNotLogged(`a change to ${fullName(this.table)} does not log ${column.name}.`);
      }
      out.part(label);
      this.writeField(out, place, row.bytes, image);
    }
    out.closeObject(first);
    if (this.settings.schemas) out.u8(CLOSE_BRACE);
  }

  /** A truncate has no row. */
  writeValue(
    out: JsonWriter,
    op: Operation,
    transaction: TransactionHeader,
    row?: Row,
    withBefore = false,
  ): void {
    out.restart(this.valueHead);
    if (row && withBefore)
      this.writeImage(out, row.bytes, row.before, op === 'd' ? 'inDelete' : 'unavailable');
    else out.piece(NULL);
    out.part(AFTER);
    if (row && op !== 'd') this.writeImage(out, row.bytes, row.after, 'unavailable');
    else out.piece(NULL);
    out.piece(this.sourceOf(transaction, op === 'r'));
    if (this.table.engine === 'oracle') out.utf8(rowidJson(row));
    out.piece(this.endingOf(op));
  }

  private sourceOf(transaction: TransactionHeader, loaded: boolean): Buffer {
    if (this.source?.transaction !== transaction || this.source.loaded !== loaded) {
      this.source = { transaction, loaded, bytes: Buffer.from(this.sourceText(transaction, loaded)) };
    }
    return this.source.bytes;
  }

  private endingOf(op: Operation): Buffer {
    const nowMs = Math.floor(this.clock.nowMs());
    if (this.ending?.op !== op || this.ending.nowMs !== nowMs) {
      const times = `"ts_ms":${nowMs},"ts_us":${nowMs * 1000},"ts_ns":${BigInt(nowMs) * 1_000_000n}`;
      const bytes = Buffer.from(
        `},"transaction":null,"op":"${op}",${times}}${this.settings.schemas ? '}' : ''}`,
      );
      this.ending = { op, nowMs, bytes };
    }
    return this.ending.bytes;
  }

  private writeImage(
    out: JsonWriter,
    bytes: Buffer,
    image: Int32Array,
    unlogged: 'unavailable' | 'inDelete',
  ): void {
    const first = out.length;
    for (let place = 0; place < this.fields.length; place++) {
      const field = this.fields[place]!;
      const logged = image[2 * place + 1] !== ABSENT_LENGTH;
      if (!logged && !field[unlogged]) continue;
      out.part(field.label);
      if (logged) this.writeField(out, place, bytes, image);
      else out.piece(field[unlogged]!);
    }
    out.closeObject(first);
  }

  private writeField(out: JsonWriter, place: number, bytes: Buffer, image: Int32Array): void {
    const { toJson, shortcut, column } = this.fields[place]!;
    const start = image[2 * place]!;
    const length = image[2 * place + 1]!;
    if (length === NULL_LENGTH) return out.piece(NULL);
    if (toJson === 'string') return out.string(bytes, start, start + length);
    if (toJson === 'same') return out.bytes(bytes, start, start + length);
    if (shortcut?.(out, bytes, start, start + length)) return;
    const text = bytes.toString('utf8', start, start + length);
    try {
      out.utf8(toJson(text));
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      const where = `${fullName(this.table)}.${column.name}`;
      throw kafkaErrors.doesNotFit(`${where}: ${shortened(text)} ${cause.message}.`, { cause });
    }
  }
}

function rowidJson(row: Row | undefined): string {
  return row?.addressLength ? `"${formatRowid(row.bytes, row.addressStart)}"` : 'null';
}
