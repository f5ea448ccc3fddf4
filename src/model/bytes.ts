import { copyWords, dataViewOf, WORD_BYTES } from './words.js';

/** Under this many bytes a loop beats the call into native code. */
const SHORT_COPY_BYTES = 48;
/** Up to this many, a copy by words does. */
const WORDWISE_BYTES = 96;
/** A writer holds on to no larger buffer that it has copied from. */
const REMEMBERED_BYTES = 4 << 20;

export function copyBytes(from: Uint8Array, start: number, end: number, to: Uint8Array, at: number): void {
  if (end - start < SHORT_COPY_BYTES) {
    for (let index = start; index < end; index++) to[at++] = from[index]!;
  } else {
    to.set(
      end - start === from.length ? from : new Uint8Array(from.buffer, from.byteOffset + start, end - start),
      at,
    );
  }
}

/** `Buffer.readUInt32LE` without its argument checks, for hot paths. */
export function readU32(bytes: Uint8Array, at: number): number {
  return (bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0;
}

export function writeU32(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value;
  bytes[at + 1] = value >>> 8;
  bytes[at + 2] = value >>> 16;
  bytes[at + 3] = value >>> 24;
}

/** A buffer that grows as it is filled. Numbers are little-endian. */
export class ByteWriter {
  buffer: Buffer;
  /** Of `buffer`. */
  words: DataView;
  length = 0;
  private source: Uint8Array | undefined;
  private sourceWords: DataView | undefined;

  constructor(capacity = 256) {
    this.buffer = Buffer.allocUnsafe(capacity);
    this.words = dataViewOf(this.buffer);
  }

  /** Makes room for `count` more bytes, which may replace `buffer`. */
  reserve(count: number): void {
    if (this.length + count > this.buffer.length) this.grow(count);
  }

  u8(value: number): void {
    this.reserve(1);
    this.buffer[this.length++] = value;
  }

  u32(value: number): void {
    this.reserve(4);
    this.words.setUint32(this.length, value, true);
    this.length += 4;
  }

  bytes(from: Uint8Array, start = 0, end = from.length): void {
    const count = end - start;
    this.reserve(count);
    if (from === this.source && count >= WORD_BYTES && count <= WORDWISE_BYTES) {
      copyWords((this.sourceWords ??= dataViewOf(from)), start, end, this.words, this.length);
    } else {
      copyBytes(from, start, end, this.buffer, this.length);
      if (from !== this.source) this.remember(from);
    }
    this.length += count;
  }

  utf8(text: string): void {
    if (text.length < SHORT_COPY_BYTES && this.ascii(text)) return;
    this.reserve(Buffer.byteLength(text));
    this.length += this.buffer.write(text, this.length);
  }

  /** What was written; valid until the next write. */
  view(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  /** Hands over what was written and starts again in a new buffer. */
  take(capacity = 256): Buffer {
    const written = this.view();
    this.words = dataViewOf((this.buffer = Buffer.allocUnsafe(capacity)));
    this.length = 0;
    return written;
  }

  private grow(count: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.length + count, this.buffer.length * 2));
    this.buffer.copy(larger, 0, 0, this.length);
    this.words = dataViewOf((this.buffer = larger));
  }

  /** A view is worth making only of a buffer that is copied from again and again. */
  private remember(source: Uint8Array): void {
    this.source = source.length <= REMEMBERED_BYTES ? source : undefined;
    this.sourceWords = undefined;
  }

  /** False, with nothing written, if the text is not all ASCII. */
  protected ascii(text: string): boolean {
    this.reserve(text.length);
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      this.buffer[this.length + index] = code;
    }
    this.length += text.length;
    return true;
  }
}
