// Short runs of bytes, moved four at a time. That beats both a byte loop and a call into native code.

export const WORD_BYTES = 4;

const HIGH_BITS = 0x80808080;
const ONES = 0x01010101;
const [SPACE, QUOTE, BACKSLASH] = [0x20, 0x22, 0x5c];

export function dataViewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Gives a buffer's view, which is made anew only when the buffer is another one. */
export class ViewCache {
  private bytes: Uint8Array | undefined;
  private view!: DataView;

  of(bytes: Uint8Array): DataView {
    if (bytes !== this.bytes) this.view = dataViewOf((this.bytes = bytes));
    return this.view;
  }
}

/** For a word or more. The last word overlaps the one before it. */
export function copyWords(from: DataView, start: number, end: number, to: DataView, at: number): void {
  const shift = at - start;
  const last = end - WORD_BYTES;
  for (; start < last; start += WORD_BYTES) to.setInt32(start + shift, from.getInt32(start, true), true);
  to.setInt32(last + shift, from.getInt32(last, true), true);
}

/** Copies text, and says whether it is all ASCII. */
export function copyIfAscii(from: DataView, start: number, end: number, to: DataView, at: number): boolean {
  let seen = 0;
  for (; start + WORD_BYTES <= end; start += WORD_BYTES, at += WORD_BYTES) {
    const word = from.getInt32(start, true);
    seen |= word;
    to.setInt32(at, word, true);
  }
  for (; start < end; start++, at++) {
    const byte = from.getUint8(start);
    seen |= byte;
    to.setUint8(at, byte);
  }
  return (seen & HIGH_BITS) === 0;
}

/** Has a high bit set if a byte of the word is a control character, a quote or a backslash. */
function marksOf(word: number): number {
  const quotes = ((word ^ (QUOTE * ONES)) - ONES) | 0;
  const backslashes = ((word ^ (BACKSLASH * ONES)) - ONES) | 0;
  return ((word - SPACE * ONES) | 0 | quotes | backslashes) & ~word;
}

/** Copies text, and says whether it is plain: with no byte that JSON or a load line may have to escape. */
export function copyIfPlain(from: DataView, start: number, end: number, to: DataView, at: number): boolean {
  const shift = at - start;
  const last = end - WORD_BYTES;
  let marks = 0;
  if (last < start) {
    for (; start < end; start++) {
      const byte = from.getUint8(start);
      if (byte < SPACE || byte === QUOTE || byte === BACKSLASH) return false;
      to.setUint8(start + shift, byte);
    }
    return true;
  }
  for (; ; start += WORD_BYTES) {
    if (start > last) start = last;
    const word = from.getInt32(start, true);
    marks |= marksOf(word);
    to.setInt32(start + shift, word, true);
    if (start === last) return (marks & HIGH_BITS) === 0;
  }
}

/** By byte, its two hex digits. */
const HEX_PAIRS = Uint16Array.from({ length: 256 }, (_, byte) =>
  Buffer.from(byte.toString(16).padStart(2, '0')).readUInt16LE(),
);

/** Returns where the digits end. */
export function putHex(from: Uint8Array, start: number, end: number, to: DataView, at: number): number {
  for (; start + 1 < end; start += 2, at += WORD_BYTES) {
    to.setInt32(at, HEX_PAIRS[from[start]!]! | (HEX_PAIRS[from[start + 1]!]! << 16), true);
  }
  if (start === end) return at;
  to.setUint16(at, HEX_PAIRS[from[start]!]!, true);
  return at + 2;
}
