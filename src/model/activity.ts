import type { TableActivity } from './feed.js';
import { countLoadRows } from './load-rows.js';
import type { RecordCursor } from './record-cursor.js';
import { RecordKind } from './record.js';
import { fullName, type Table } from './table.js';

/** Counts the records that a consumer passes on, by table name. */
export class ActivityCounter extends Map<string, TableActivity> {
  private readonly byTable = new WeakMap<Table, TableActivity>();
  private last: { readonly table: Table; readonly counts: TableActivity } | undefined;

  count(record: RecordCursor, table: Table): void {
    if (table !== this.last?.table) this.last = { table, counts: this.byTable.get(table) ?? this.add(table) };
    const { counts } = this.last;
    if (record.kind === RecordKind.insert) counts.inserts++;
    else if (record.kind === RecordKind.update || record.kind === RecordKind.put) counts.updates++;
    else if (record.kind === RecordKind.delete || record.kind === RecordKind.purge) counts.deletes++;
    else if (record.kind === RecordKind.load) counts.loaded += countLoadRows(record.loadLines());
  }

  private add(table: Table): TableActivity {
    const name = fullName(table);
    const counts = this.get(name) ?? { inserts: 0, updates: 0, deletes: 0, loaded: 0, discarded: 0 };
    this.set(name, counts);
    this.byTable.set(table, counts);
    return counts;
  }
}
