// One row change as a line of `redo dump`, with values as Oracle's bytes.
import type { ByteWriter } from '../../../../model/bytes.js';
import { RecordKind, ROW_OPERATIONS } from '../../../../model/record.js';
import { joinTemplates, putWords, toTemplate } from '../../../../model/template.js';
import { putHex } from '../../../../model/words.js';
import { formatRowid, ROW_ADDRESS_BYTES, writeRowAddress } from '../../values/index.js';
import type { RecordGroup } from '../files/record-group.js';
import { MAX_COLUMNS, NOT_LOGGED, type ColumnSet } from '../rows/column-set.js';
import type { RowImage } from '../rows/row-image.js';

type Scn = Pick<RecordGroup, 'point' | 'roughPoint'>;

const ROWID_DIGITS = Buffer.from('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/');
const HEADS = ['', ...ROW_OPERATIONS].map((operation) => toTemplate(`{"op":"${operation}","xid":"`));
const [SCN, OBJECT, ROWID] = [toTemplate('","scn":"'), toTemplate('","object":'), toTemplate(',"rowid":"')];
const [BEFORE, AFTER, END] = [toTemplate(',"before":{'), toTemplate('},"after":{'), toTemplate('}}\n')];
const NULL_END = 'null,';
const NULLS = joinTemplates(
  Array.from({ length: MAX_COLUMNS + 1 }, (_, column) => `"${column}":${NULL_END}`),
);
const [QUOTE, COMMA, ZERO] = [0x22, 0x2c, 0x30];
/** All of a line but its columns, and a column's name and punctuation. */
const FRAME_BYTES = 192;
const COLUMN_BYTES = 12;

const GROUP = 1e4;
/** By number, its four digits. */
const DIGIT_GROUPS = Int32Array.from({ length: GROUP }, (_, number) =>
  [1, 10, 100, 1000].reduce((word, unit) => (word << 8) | (ZERO + (Math.floor(number / unit) % 10)), 0),
);

function putText(out: DataView, at: number, text: string): number {
  for (let index = 0; index < text.length; index++) out.setUint8(at++, text.charCodeAt(index));
  return at;
}

/** It may spoil up to a word after its end. */
function putNumber(out: DataView, at: number, value: number): number {
  if (value < GROUP) {
    const zeros = value < 10 ? 3 : value < 100 ? 2 : value < 1000 ? 1 : 0;
    out.setInt32(at, DIGIT_GROUPS[value]! >>> (8 * zeros), true);
    return at + 4 - zeros;
  }
  const higher = Math.floor(value / GROUP);
  at = putNumber(out, at, higher);
  out.setInt32(at, DIGIT_GROUPS[value - higher * GROUP]!, true);
  return at + 4;
}

function putRowidPart(out: DataView, at: number, value: number, width: number): number {
  for (let to = at + width - 1; to >= at; to--, value >>>= 6) out.setUint8(to, ROWID_DIGITS[value & 63]!);
  return at + width;
}

function putImage(
  out: DataView,
  start: number,
  { starts, lengths, highest }: ColumnSet,
  bytes: Buffer,
): number {
  const { template, offsets } = NULLS;
  let at = start;
  // A run of NULLs and the name after it are one copy.
  let copied = offsets[1]!;
  for (let column = 1; column <= highest; column++) {
    const length = lengths[column]!;
    if (length === 0) continue;
    const next = offsets[column + 1]!;
    const upTo = length === NOT_LOGGED ? offsets[column]! : next - NULL_END.length;
    at = putWords(out, at, template, copied, upTo);
    copied = next;
    if (length === NOT_LOGGED) continue;
    out.setUint8(at, QUOTE);
    at = putHex(bytes, starts[column]!, starts[column]! + length, out, at + 1);
    out.setUint16(at, (QUOTE << 8) | COMMA);
    at += 2;
  }
  at = putWords(out, at, template, copied, offsets[highest + 1]!);
  return at > start ? at - 1 : at;
}

function mostBytes({ lengths, highest }: ColumnSet): number {
  let valueBytes = 0;
  for (let column = 1; column <= highest; column++) valueBytes += lengths[column]!;
  return 2 * valueBytes + (COLUMN_BYTES + 2) * highest;
}

export function writeJsonLine(line: ByteWriter, row: RowImage, xid: string, group: Scn): void {
  line.reserve(FRAME_BYTES + mostBytes(row.before) + mostBytes(row.after));
  const out = line.words;
  let at = putText(out, putWords(out, line.length, HEADS[row.kind]!), xid);
  at = putWords(out, at, SCN);
  const { roughPoint } = group;
  at = Number.isSafeInteger(roughPoint) ? putNumber(out, at, roughPoint) : putText(out, at, `${group.point}`);
  at = putNumber(out, putWords(out, at, OBJECT), row.object);
  if (row.block !== 0) {
    at = putRowidPart(out, putWords(out, at, ROWID), row.dataObject, 6);
    at = putRowidPart(out, at, row.block >>> 22, 3);
    at = putRowidPart(out, at, row.block & 0x3fffff, 6);
    at = putRowidPart(out, at, row.slot, 3);
    out.setUint8(at++, QUOTE);
  }
  at = putImage(out, putWords(out, at, BEFORE), row.before, row.bytes);
  at = putImage(out, putWords(out, at, AFTER), row.after, row.bytes);
  line.length = putWords(out, at, END);
}

export function writeTextLines(out: ByteWriter, row: RowImage, _xid: string, { point }: Scn): void {
  const image = (name: string, side: ColumnSet): string => {
    const columns = Array.from({ length: side.highest }, (_, index) => index + 1).filter((one) =>
      side.has(one),
    );
    const values = columns.map(
      (column) => `${column}=${row.valueIn(side, column)!.toString('hex') || 'NULL'}`,
    );
    return `    ${name} ${values.join(' ')}\n`;
  };
  const address = writeRowAddress(Buffer.alloc(ROW_ADDRESS_BYTES), row.dataObject, row.block, row.slot);
  const rowid = row.block === 0 ? '' : ` rowid ${formatRowid(address)}`;
  out.utf8(
    `  ${ROW_OPERATIONS[row.kind - 1]} object ${row.object}${rowid} SCN ${point}\n` +
      (row.kind === RecordKind.insert ? '' : image('before', row.before)) +
      (row.kind === RecordKind.delete ? '' : image('after', row.after)),
  );
}
