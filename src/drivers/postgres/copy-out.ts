import { ByteWriter } from '../../model/bytes.js';
import type { PostgresConnection } from './connection.js';
import { COPY_DATA, exchange, MESSAGE_HEADER_BYTES, messageEnd } from './wire.js';

const BATCH_BYTES = 512 << 10;

/** Runs `COPY … TO STDOUT` on an idle session and yields whole lines, as `exchange` does messages. */
export async function* copyOut(connection: PostgresConnection, sql: string): AsyncGenerator<Buffer> {
  const lines = new ByteWriter(0);
  for await (const messages of exchange(connection, sql)) {
    addRows(messages, lines);
    if (lines.length < BATCH_BYTES) continue;
    yield lines.view();
    lines.length = 0;
  }
  if (lines.length) yield lines.view();
}

/** The server sends one row to a message. */
function addRows(messages: Buffer, lines: ByteWriter): void {
  lines.reserve(messages.length);
  for (let at = 0, end; at < messages.length; at = end) {
    end = messageEnd(messages, at);
    if (messages[at] === COPY_DATA) lines.bytes(messages, at + MESSAGE_HEADER_BYTES, end);
  }
}
