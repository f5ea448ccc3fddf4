import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../src/model/bytes.js';
import { Chain } from '../../src/model/chain.js';
import { copyIfPlain, dataViewOf, putHex } from '../../src/model/words.js';
import { freeBuffer } from '../../src/platform/free-buffer.js';

const SEEDED = { seed: 1, numRuns: 1000 };
const AROUND = 0xee;

/** Calls `put` with room between two bytes that it must leave alone. */
function putInto(length, put) {
  const room = Buffer.alloc(length + 2, AROUND);
  const result = put(dataViewOf(room));
  expect([room[0], room.at(-1)]).toEqual([AROUND, AROUND]);
  return { result, written: room.subarray(1, -1) };
}

test('text counts as plain exactly if it has no control character, quote or backslash', () => {
  const near = fc.constantFrom(0x20, 0x21, 0x23, 0x5b, 0x5d, 0x7f, 0x80, 0x9f, 0xa0, 0xa2, 0xdc, 0xff);
  const byte = fc.oneof({ arbitrary: near, weight: 12 }, fc.nat(255), fc.constantFrom(0, 0x1f, 0x22, 0x5c));
  const property = fc.property(fc.array(byte, { maxLength: 14 }), (bytes) => {
    const from = dataViewOf(Buffer.from([0x22, ...bytes, 0x22]));
    const { result, written } = putInto(bytes.length, (to) => copyIfPlain(from, 1, 1 + bytes.length, to, 1));
    expect(result).toBe(bytes.every((one) => one >= 0x20 && one !== 0x22 && one !== 0x5c));
    if (result) expect([...written]).toEqual(bytes);
  });
  fc.assert(property, SEEDED);
});

test('hex digits are those that Node gives', () => {
  const property = fc.property(fc.uint8Array(), (bytes) => {
    const { result, written } = putInto(2 * bytes.length, (to) => putHex(bytes, 0, bytes.length, to, 1));
    expect([result, written.toString()]).toEqual([1 + 2 * bytes.length, Buffer.from(bytes).toString('hex')]);
  });
  fc.assert(property, SEEDED);
});

test('a writer copies any ranges of any buffers, while it grows and is emptied', () => {
  const sources = [1, 2].map((seed) => Buffer.from(Array.from({ length: 1000 }, (_, at) => at * seed + 7)));
  const step = fc.tuple(fc.nat(1), fc.nat(500), fc.oneof(fc.nat(9), fc.nat(500)), fc.nat(9));
  const property = fc.property(fc.array(step, { maxLength: 20 }), (steps) => {
    const writer = new ByteWriter(0);
    const taken = [];
    for (const [source, start, length, chance] of steps) {
      writer.bytes(sources[source], start, start + length);
      if (chance === 0) taken.push(writer.take(3));
    }
    const expected = steps.map(([source, start, length]) => sources[source].subarray(start, start + length));
    expect(Buffer.concat([...taken, writer.view()]).equals(Buffer.concat(expected))).toBe(true);
  });
  fc.assert(property, SEEDED);
});

test('a chain keeps the order of a set, whatever is removed and how often', () => {
  const property = fc.property(fc.array(fc.option(fc.nat(20), { freq: 2 }), { maxLength: 40 }), (steps) => {
    const [chain, set, links] = [new Chain(), new Set(), []];
    for (const removed of steps) {
      if (removed === null) set.add(links.push(chain.add(links.length)) - 1);
      else if (removed < links.length) chain.remove(links[removed]);
      set.delete(removed);
      expect([chain.size, ...chain]).toEqual([set.size, ...set]);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 200 });
});

test('a buffer is freed only if it shares its memory with no other', async () => {
  freeBuffer(Buffer.alloc(100_000));
  await setTimeout(20);
  const [own, whole, pooled] = [Buffer.alloc(100_000), Buffer.alloc(100_000), Buffer.from('small')];
  for (const bytes of [own, whole.subarray(1), pooled]) freeBuffer(bytes);
  expect([own.length, whole.length, pooled.length]).toEqual([0, 100_000, 5]);
});
