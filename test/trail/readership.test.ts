import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Readership } from '../../src/trail/readership.js';

/** A trail of files of 100 bytes that ends at byte 550. A writer may be 100 bytes ahead. */
function setUp() {
  const clock = { now: 0, nowMs: () => clock.now, sleep: () => setImmediate() };
  const readership = new Readership(clock, 100, () => ({ fileNumber: 5, offset: 50 }));
  const stopping = new AbortController();
  const wait = () => {
    let isOver = false;
    void readership.catchUp(100, stopping.signal).then(() => (isOver = true));
    return async () => {
      for (let turn = 0; turn < 5; turn++) await setImmediate();
      return isOver;
    };
  };
  return { clock, readership, stopping, wait };
}

test('nobody is waited for while no reader is open', async () => {
  expect(await setUp().wait()()).toBe(true);
});

test.each([
  ['one reader comes near', ({ readership }) => readership.note('fast', { fileNumber: 4, offset: 50 })],
  ['the readers close', ({ readership }) => ['slow', 'fast'].forEach((reader) => readership.note(reader))],
  ['no reader has moved for long', ({ clock }) => (clock.now += 10_000)],
  ['the writer stops', ({ stopping }) => stopping.abort()],
])('a writer that is far ahead waits until %s', async (_, act) => {
  const rig = setUp();
  rig.readership.note('slow', { fileNumber: 1, offset: 0 });
  rig.readership.note('fast', { fileNumber: 4, offset: 49 });
  const isOver = rig.wait();
  expect(await isOver()).toBe(false);
  act(rig);
  expect(await isOver()).toBe(true);
});
