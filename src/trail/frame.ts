// A frame is a checksum (u32, over all that follows), the payload's length (u32), a type (u8), the payload.
import { crc32 } from 'node:zlib';
import type { File } from '../platform/file-system.js';

export const FRAME_HEADER_BYTES = 9;

export interface Frame {
  readonly type: number;
  readonly payload: Buffer;
  /** Where the next frame starts. */
  readonly end: number;
}

/** It goes to the start of `room`, if that is given. */
export function encodeFrame(type: number, payload: Uint8Array, room?: Buffer): Buffer {
  const length = FRAME_HEADER_BYTES + payload.length;
  const frame = room?.subarray(0, length) ?? Buffer.allocUnsafe(length);
  frame.writeUInt32LE(payload.length, 4);
  frame[8] = type;
  frame.set(payload, FRAME_HEADER_BYTES);
  frame.writeUInt32LE(crc32(frame.subarray(4)), 0);
  return frame;
}

export function encodeJsonFrame(type: number, value: unknown): Buffer {
  return encodeFrame(type, Buffer.from(JSON.stringify(value)));
}

export function parseJsonFrame<Value>(frame: Frame): Value {
  return JSON.parse(frame.payload.toString()) as Value;
}

const header = Buffer.alloc(FRAME_HEADER_BYTES);

/** Undefined unless a whole, sound frame lies between `offset` and `limit`. */
export function readFrame(file: File, offset: number, limit: number): Frame | undefined {
  if (file.read(header, offset) < FRAME_HEADER_BYTES) return undefined;
  const length = header.readUInt32LE(4);
  const end = offset + FRAME_HEADER_BYTES + length;
  if (end > limit || length >= 2 ** 31) return undefined;
  const payload = Buffer.allocUnsafe(length);
  if (file.read(payload, offset + FRAME_HEADER_BYTES) < length) return undefined;
  const headerSum = crc32(header.subarray(4));
  // With no bytes to add, zlib gives 0 instead of the running sum.
  const sum = length > 0 ? crc32(payload, headerSum) : headerSum;
  return sum === header.readUInt32LE(0) ? { type: header[8]!, payload, end } : undefined;
}
