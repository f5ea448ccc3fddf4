import { MessageChannel, type MessagePort } from 'node:worker_threads';

/** Smaller ones may share their memory with others. */
const LEAST_BYTES = 16 * 1024;

let nowhere: MessagePort | undefined;

function openClosedPort(): MessagePort {
  const { port1, port2 } = new MessageChannel();
  port2.close();
  port1.unref();
  return port1;
}

/**
 * Gives back the memory of a buffer that nothing will look at again, and leaves it empty. Left to the
 * garbage collector, every 30 MB of them costs a pass over the whole heap.
 */
export function freeBuffer(bytes: Buffer): void {
  if (bytes.length < LEAST_BYTES || bytes.length !== bytes.buffer.byteLength) return;
  (nowhere ??= openClosedPort()).postMessage(undefined, [bytes.buffer as ArrayBuffer]);
}
