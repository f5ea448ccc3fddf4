import { expect, test } from 'vitest';
import { isCopied, LoadBook } from '../../src/extract/loads/load-book.js';

const TABLE = { id: 't' };

function deferredLoad() {
  const states = new Map();
  const notes = { all: () => states, setFor: (_, id, state) => states.set(id, state) };
  const book = new LoadBook({ notes, held: { length: 0 }, event() {} });
  book.request(TABLE, 50n);
  return { book, state: () => states.get('t') };
}

test.each([
  ['asked for again', (book) => book.request(TABLE, 20n)],
  ['altered', (book) => book.restart('t', 20n)],
  ['truncated', (book) => book.truncated('t', 20n)],
])(
  'a load that stands in for changes up to a later point still waits for it when its table is %s',
  (_, act) => {
    const { book, state } = deferredLoad();
    act(book);
    expect([state().notBefore, isCopied(state())]).toEqual(['50', false]);
  },
);

test('a table that is truncated after that point needs no copy', () => {
  const { book, state } = deferredLoad();
  book.truncated('t', 60n);
  expect(isCopied(state())).toBe(true);
});
