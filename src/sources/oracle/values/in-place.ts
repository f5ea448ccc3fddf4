// Decoders write text straight into the record, and fill in its length afterwards.
import type { RecordWriter } from '../../../model/record-writer.js';
import { VALUE_BASE } from '../../../model/record.js';

export const ZERO = 0x30;
export const MINUS = 0x2d;
export const POINT = 0x2e;

/** Makes room for a value of under 16,000 bytes, and returns where its text goes in `out.buffer`. */
export function openValue(out: RecordWriter, maxBytes: number): number {
  out.reserve(maxBytes + 2);
  return out.length + 1;
}

export function closeValue(out: RecordWriter, end: number): void {
  const { buffer, length: tagAt } = out;
  const tag = end - tagAt - 1 + VALUE_BASE;
  if (tag <= 0x7f) {
    buffer[tagAt] = tag;
    out.length = end;
    return;
  }
  buffer.copyWithin(tagAt + 2, tagAt + 1, end);
  buffer[tagAt] = tag | 0x80;
  buffer[tagAt + 1] = tag >>> 7;
  out.length = end + 1;
}

/** By number under 100, its two digits. */
const DIGIT_PAIRS = Uint16Array.from({ length: 100 }, (_, number) =>
  Buffer.from(String(number).padStart(2, '0')).readUInt16LE(),
);

export function putPair(words: DataView, at: number, value: number): number {
  words.setUint16(at, DIGIT_PAIRS[value]!, true);
  return at + 2;
}
