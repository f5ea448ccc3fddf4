// Fixed text that goes into every line of output.
import { dataViewOf, WORD_BYTES } from './words.js';

/** `putWords` may read and spoil this many bytes past an end. */
export const SLACK_BYTES = 2 * WORD_BYTES;

export function toTemplate(text: string): DataView {
  return dataViewOf(Buffer.from(text + ' '.repeat(SLACK_BYTES)));
}

/** Copies a part of a template, and returns where it ends. */
export function putWords(
  to: DataView,
  at: number,
  template: DataView,
  start = 0,
  end = template.byteLength - SLACK_BYTES,
): number {
  const shift = at - start;
  for (let from = start; from < end; from += SLACK_BYTES) {
    to.setInt32(from + shift, template.getInt32(from, true), true);
    to.setInt32(from + shift + WORD_BYTES, template.getInt32(from + WORD_BYTES, true), true);
  }
  return at + end - start;
}

/** The texts end to end, and where each starts; the last offset is the end of all. */
export function joinTemplates(texts: readonly string[]): { template: DataView; offsets: Int32Array } {
  const offsets = new Int32Array(texts.length + 1);
  texts.forEach((text, index) => (offsets[index + 1] = offsets[index]! + Buffer.byteLength(text)));
  return { template: toTemplate(texts.join('')), offsets };
}
