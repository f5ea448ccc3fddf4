import { ByteWriter } from '../../model/bytes.js';
import type { PostgresConnection } from './connection.js';
import { COPY_DATA, exchange, MESSAGE_HEADER_BYTES, messageEnd } from './wire.js';

const BATCH_BYTES = 512 << 10;

/** Runs `COPY … TO STDOUT` on an idle session and yields whole lines, as `exchange` does messages. */
export async function* copyOut(connection: PostgresConnection, sql: string): AsyncGenerator<Buffer> {
  const lines = new ByteWriter(0);
  for await (const messages of exchange(connection, sql)) {
    const rows = rowsOf(messages);
    if (lines.length === 0 && rows.length >= BATCH_BYTES) yield rows;
    else lines.bytes(rows);
    if (lines.length < BATCH_BYTES) continue;
    yield lines.view();
    lines.length = 0;
  }
  if (lines.length) yield lines.view();
}

/** Strips the framing in place. The server sends one row to a message. */
function rowsOf(messages: Buffer): Buffer {
  let length = 0;
  for (let at = 0, end; at < messages.length; at = end) {
    end = messageEnd(messages, at);
    if (messages[at] !== COPY_DATA) continue;
    messages.copyWithin(length, at + MESSAGE_HEADER_BYTES, end);
    length += end - at - MESSAGE_HEADER_BYTES;
  }
  return messages.subarray(0, length);
}
