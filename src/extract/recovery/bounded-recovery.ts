import { storePosition, type Position } from '../../model/position.js';
import { Wakeup } from '../../platform/wakeup.js';
import type { Assembler, RestingWork } from '../assembler.js';
import type { ExtractContext } from '../context.js';
import { extractErrors } from '../errors.js';
import { heartbeatHeader } from '../heartbeat.js';
import { soundCheckpoints, spillFilesOf, type Checkpoint, type CheckpointFiles } from './checkpoint-file.js';
import type { Restored } from './restore.js';

/**
 * Saves every open transaction at intervals, so that a restart needs no log from before that. Capture
 * stands still only while new entries are handed to the page cache; the waits for the disk run beside it.
 */
export class BoundedRecovery implements RestingWork {
  latest: Checkpoint | undefined;
  previous: Checkpoint | undefined;
  private latestNumber: number | undefined;
  private storing: Promise<void> | undefined;
  private lastMs: number;
  private lastLogUs: number | undefined;
  private wanted = false;
  private started = 0;
  private finished = 0;
  private readonly changed = new Wakeup();

  constructor(
    private readonly context: ExtractContext,
    private readonly assembler: Assembler,
    private readonly store: CheckpointFiles,
    private readonly trailId: string,
    restored: Restored,
    private readonly fail: (error: unknown) => void,
  ) {
    this.latest = restored.checkpoint;
    this.latestNumber = restored.checkpointNumber;
    this.lastMs = context.clock.nowMs();
    this.lastLogUs = restored.from.timeUs;
    // Damaged checkpoints keep their files until a new one is stored, in case the operator can mend them.
    const isNewest = store.numbers()[0] === restored.checkpointNumber;
    if (isNewest) this.previous = soundCheckpoints(store, trailId, this.latest?.epoch)[1];
    context.area.keep(new Set([this.latest, this.previous].flatMap(spillFilesOf)));
    if (isNewest) context.area.removeUnused();
  }

  /** Where reading would have to start with no saved transactions. */
  recoveryPosition(): Position {
    // They are in the order in which they began.
    for (const transaction of this.assembler.open) if (!transaction.ignored) return transaction.readFrom;
    return this.assembler.position;
  }

  /** Asks for a checkpoint at the next place where one can be taken. */
  request(): void {
    this.wanted = true;
  }

  async takeNow(): Promise<void> {
    const awaited = this.started + 1;
    this.request();
    await this.changed.until(() => this.finished >= awaited, this.context.signal);
    if (this.finished < awaited) throw extractErrors.stopped('it stopped before the checkpoint was stored.');
  }

  isDue({ timeUs }: Position): boolean {
    const { clock, options } = this.context;
    this.lastLogUs ??= timeUs;
    if (this.wanted) return true;
    const logElapsedMs = timeUs === undefined ? 0 : (timeUs - this.lastLogUs!) / 1000;
    return !this.storing && Math.max(clock.nowMs() - this.lastMs, logElapsedMs) >= options.checkpointInterval;
  }

  async perform(position: Position): Promise<void> {
    const { ledger, source, clock } = this.context;
    await this.storing;
    this.wanted = false;
    this.started++;
    this.lastMs = clock.nowMs();
    this.lastLogUs = position.timeUs;
    const checkpoint = source.resendsOpenTransactions ? undefined : this.save(position);
    // This transaction also notes the length of the dictionary, whose versions the saved entries name.
    await ledger.transaction(heartbeatHeader(this.context, position), () => {
      if (checkpoint) this.noteRecovery();
    });
    this.storing = this.makeLast(checkpoint)
      .catch(this.fail)
      .finally(() => (this.storing = undefined));
  }

  async settle(): Promise<void> {
    await this.storing;
  }

  private noteRecovery(): void {
    const { notes, point } = this.context.ledger;
    notes.set('recovery', storePosition(this.recoveryPosition()));
    const ignored = [...this.assembler.open].filter((transaction) => transaction.ignored);
    const tables = ignored.flatMap((transaction) => this.assembler.committer.tablesOf(transaction, point));
    if (tables.length > 0) notes.set('unwatched', [...new Set(tables.map(({ id }) => id))]);
    else if (notes.get('unwatched')) notes.set('unwatched', null);
  }

  private save(position: Position): Checkpoint {
    const { ledger, source, clock, area } = this.context;
    const checkpoint = {
      trailId: this.trailId,
      epoch: ledger.notes.get('start')!.epoch,
      takenMs: clock.nowMs(),
      position: storePosition(position),
      // A copy, since the source goes on changing its state before this is written.
      sourceState: structuredClone(source.saveState?.()),
      transactions: [...this.assembler.open].map((open) => ({
        ...open.describe(),
        entries: open.entries.save(),
      })),
    };
    area.keep(new Set([checkpoint, this.latest, this.previous].flatMap(spillFilesOf)));
    return checkpoint;
  }

  private async makeLast(checkpoint: Checkpoint | undefined): Promise<void> {
    const { ledger, source, area } = this.context;
    // Transactions that ended before the position are not in the checkpoint, so the trail goes first.
    await ledger.writer.sync();
    const secured = await ledger.writer.secure();
    source.acknowledge?.(secured.point);
    if (checkpoint) {
      await area.sync(spillFilesOf(checkpoint));
      const numbers = this.store.numbers();
      const number = (numbers[0] ?? 0) + 1;
      await this.store.write(number, checkpoint);
      for (const old of numbers) if (old !== this.latestNumber) this.store.remove(old);
      [this.previous, this.latest, this.latestNumber] = [this.latest, checkpoint, number];
      area.keep(new Set([this.latest, this.previous].flatMap(spillFilesOf)));
      area.removeUnused();
    }
    this.finished++;
    this.changed.notify();
  }
}
