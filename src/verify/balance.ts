import { randomInt } from 'node:crypto';
import { dataViewOf } from '../model/words.js';

const BUCKETS = 1 << 16;
const NEWLINE = 0x0a;

/**
 * Sorts rows into buckets by a 64-bit hash of their text, adding the source's and subtracting the target's.
 * Order does not matter, repeats do, and memory is fixed. A bucket that ends off zero holds a difference.
 * The seeds are new each time, so a collision in one run is not one in the next.
 */
export class Balance {
  /** For each bucket: the sums of the hash's two halves, and of the rows. */
  private readonly sums = new Int32Array(BUCKETS * 3);
  private readonly bytes = new Float64Array(BUCKETS);
  private readonly seeds = [randomInt(2 ** 31), randomInt(2 ** 31)] as const;
  private low = 0;
  private high = 0;

  /** Returns the number of lines. */
  add(lines: Buffer, sign: 1 | -1): number {
    const { sums, bytes } = this;
    return this.walk(lines, (bucket, length) => {
      sums[bucket * 3]! += sign * this.low;
      sums[bucket * 3 + 1]! += sign * this.high;
      sums[bucket * 3 + 2]! += sign;
      bytes[bucket]! += length;
    });
  }

  /** The size of the lines in buckets that hold a difference; 0 if the two sides are equal. */
  suspectBytes(): number {
    let total = 0;
    for (let bucket = 0; bucket < BUCKETS; bucket++) if (this.isOff(bucket)) total += this.bytes[bucket]!;
    return total;
  }

  /** The numbers of the lines that fall into such a bucket. */
  suspects(lines: Buffer): number[] {
    const numbers: number[] = [];
    this.walk(lines, (bucket, _, number) => void (this.isOff(bucket) && numbers.push(number)));
    return numbers;
  }

  private isOff(bucket: number): boolean {
    return (this.sums[bucket * 3]! | this.sums[bucket * 3 + 1]! | this.sums[bucket * 3 + 2]!) !== 0;
  }

  private walk(lines: Buffer, visit: (bucket: number, length: number, number: number) => void): number {
    const view = dataViewOf(lines);
    let number = 0;
    for (let start = 0, end; (end = lines.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      this.hash(view, start, end);
      visit(this.low & (BUCKETS - 1), end + 1 - start, number++);
    }
    return number;
  }

  /** Each step is one to one on the two halves, so lines that differ in one word never collide. */
  private hash(view: DataView, start: number, end: number): void {
    let [low, high] = this.seeds;
    high ^= end - start;
    for (let at = start; at < end + 12; at += 4) {
      let word = 0;
      if (at + 4 <= end) word = view.getInt32(at, true);
      else for (let rest = at; rest < end; rest++) word = (word << 8) | view.getUint8(rest);
      low = Math.imul(low ^ word, 0x9e3779b1);
      high = Math.imul(high ^ low ^ (low >>> 15), 0x85ebca6b);
      high ^= high >>> 13;
      low = (((low << 13) | (low >>> 19)) + high) | 0;
    }
    this.low = low;
    this.high = high;
  }
}
