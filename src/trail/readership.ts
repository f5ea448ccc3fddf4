import type { Clock } from '../platform/clock.js';
import { Wakeup } from '../platform/wakeup.js';
import type { TrailPlace } from './trail-file.js';

type FilePlace = Pick<TrailPlace, 'fileNumber' | 'offset'>;

/** A reader that has not moved for this long is not waited for. */
const PATIENCE_MS = 10_000;

/** Where the open readers of a trail stand, for a writer that has no reason to run far ahead of them. */
export class Readership {
  private readonly readers = new Map<object, FilePlace & { readonly sinceMs: number }>();
  private readonly moved = new Wakeup();

  constructor(
    private readonly clock: Clock,
    private readonly fileSize: number,
    private readonly end: () => FilePlace,
  ) {}

  /** With no place, the reader has closed. */
  note(reader: object, place?: FilePlace): void {
    if (place) this.readers.set(reader, { ...place, sinceMs: this.clock.nowMs() });
    else this.readers.delete(reader);
    this.moved.notify();
  }

  /** Waits until the foremost reader is within `bytes` of the end, unless none is moving. */
  async catchUp(bytes: number, signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.isOutrun(bytes)) {
      const woken = new AbortController();
      await Promise.race([this.moved.wait(woken.signal), this.clock.sleep(PATIENCE_MS / 100, woken.signal)]);
      woken.abort();
    }
  }

  private isOutrun(bytes: number): boolean {
    const end = this.end();
    const readers = [...this.readers.values()];
    const behind = ({ fileNumber, offset }: FilePlace): number =>
      (end.fileNumber - fileNumber) * this.fileSize + end.offset - offset;
    return (
      readers.every((reader) => behind(reader) > bytes) &&
      readers.some(({ sinceMs }) => this.clock.nowMs() - sinceMs < PATIENCE_MS)
    );
  }
}
