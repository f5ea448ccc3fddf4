import type { RecordWriter } from '../../../model/record-writer.js';
import { closeValue, MINUS, openValue, POINT, putPair, ZERO } from './in-place.js';

const MAX_DIGIT_BYTES = 21;
/** A sign, `0.`, 128 zeros and the digits. */
const MAX_TEXT_BYTES = 3 + 128 + 2 * MAX_DIGIT_BYTES;
const NEGATIVE_END = 0x66;

/** Writes a NUMBER as plain decimal text. False, with nothing written, if the bytes are not a NUMBER. */
export function writeNumber(out: RecordWriter, bytes: Uint8Array, start: number, end: number): boolean {
  const head = bytes[start++]!;
  const negative = head < 0x80;
  if (start === end || (head === 0xff && bytes[start] === 0x65)) return writeSpecial(out, head, end - start);
  if (negative && bytes[end - 1] === NEGATIVE_END) end--;
  if (start === end || end - start > MAX_DIGIT_BYTES) return false;

  let at = openValue(out, MAX_TEXT_BYTES);
  const { buffer, words } = out;
  if (negative) buffer[at++] = MINUS;
  const first = at;
  // The base-100 digits that are left before the point.
  let whole = (negative ? 62 - head : head - 193) + 1;
  if (whole <= 0) {
    buffer[at++] = ZERO;
    buffer[at++] = POINT;
    for (let zeros = whole; zeros < 0; zeros++) at = putPair(words, at, 0);
    whole = -1;
  }
  for (let index = start; index < end; index++, whole--) {
    const digit = negative ? 101 - bytes[index]! : bytes[index]! - 1;
    if (digit < 0 || digit > 99 || (digit === 0 && index === start)) return false;
    if (whole === 0) buffer[at++] = POINT;
    if (at === first && digit < 10) buffer[at++] = ZERO + digit;
    else at = putPair(words, at, digit);
  }
  for (; whole > 0; whole--) at = putPair(words, at, 0);
  if (whole < 0) {
    while (buffer[at - 1] === ZERO) at--;
    if (buffer[at - 1] === POINT) at--;
  }
  closeValue(out, at);
  return true;
}

function writeSpecial(out: RecordWriter, head: number, moreBytes: number): boolean {
  if (head === 0x80) out.text('0');
  else if (head === 0) out.text('-Infinity');
  else if (head === 0xff && moreBytes === 1) out.text('Infinity');
  else return false;
  return true;
}
