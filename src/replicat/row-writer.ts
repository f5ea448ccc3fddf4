import { fullName } from '../model/table.js';
import { rejections, replicatErrors } from './errors.js';
import type { PlannedSet } from './net-sets.js';
import { ADDRESS, RowSet } from './row-set.js';
import type { LiveTable, SqlSession, TargetTable } from './target.js';

/** A table's layout set against the target's table. */
interface Binding {
  /** The places that are never written: the target computes the column, or lacks a generated one. */
  readonly unwritten: ReadonlySet<number>;
  /** The places that a whole row must have. */
  readonly required: readonly number[];
  /** The generated columns among them, whose values every change must carry. */
  readonly uncomputed: readonly number[];
  readonly hasOwnColumns: boolean;
}

function bind(table: TargetTable, live: LiveTable): Binding {
  const found = new Map(live.columns.map((column) => [column.name, column]));
  const unwritten = new Set<number>();
  const required: number[] = [];
  table.columns.forEach(({ name, generated }, place) => {
    const column = found.get(name);
    if (!column && !generated)
      throw replicatErrors.columnMissing(`${fullName(table)} has no column ${name}.`);
    if (!column || column.generated) unwritten.add(place);
    else required.push(place);
    found.delete(name);
  });
  const uncomputed = required.filter((place) => table.columns[place]!.generated);
  const hasOwnColumns = [...found.values()].some(
    ({ name, generated }) => !generated && !name.startsWith('redoline_'),
  );
  return { unwritten, required, uncomputed, hasOwnColumns };
}

/** Fits planned sets to the target's tables, writes them, and checks how many rows they found. */
export class RowWriter {
  private bindings = new WeakMap<TargetTable, Binding>();

  constructor(private readonly session: SqlSession) {}

  /** To be called after any schema change. */
  forgetTables(): void {
    this.bindings = new WeakMap();
  }

  /** True if the target's table has columns that the source does not fill. */
  hasOwnColumns(table: TargetTable): boolean {
    return this.bindings.get(table)?.hasOwnColumns ?? false;
  }

  async write(planned: readonly PlannedSet[]): Promise<void> {
    const unbound = new Set(
      planned.map(({ rows }) => rows.table).filter((table) => !this.bindings.has(table)),
    );
    if (unbound.size > 0) await this.describe([...unbound]);
    const counts = await this.session.write(planned.map(({ rows }) => this.fitted(rows)));
    planned.forEach(({ rows, hits }, index) => {
      const count = counts[index]!;
      if (hits === 'none' && count > 0)
        throw rejections.collision(`${fullName(rows.table)} has a row that the source inserts.`);
      if (hits !== 'all' || count === rows.count) return;
      const kind = rows.by === 'address' ? rejections.unmappedRow : rejections.missingRow;
      throw kind(`${fullName(rows.table)} has no such row.`);
    });
  }

  private async describe(tables: readonly TargetTable[]): Promise<void> {
    const described = await this.session.describeAll?.(tables);
    for (const [index, table] of tables.entries()) {
      const live = described ? described[index] : await this.session.describe(table);
      if (!live) throw replicatErrors.tableMissing(`the target has no table ${fullName(table)}.`);
      this.bindings.set(table, bind(table, live));
    }
  }

  private fitted(rows: RowSet): RowSet {
    const { table, operation } = rows;
    if (operation !== 'insert' && operation !== 'update') return rows;
    const { unwritten, required, uncomputed } = this.bindings.get(table)!;
    const set = unwritten.size > 0 ? rows.set.filter((place) => !unwritten.has(place)) : rows.set;
    const needed = operation === 'insert' ? required : uncomputed;
    if (set.length - Number(set[0] === ADDRESS) < required.length)
      requireLogged(table, needed, [...set, ...rows.match]);
    if (operation === 'update' && set.every((place) => place === ADDRESS))
      return touching(rows, set, unwritten);
    return set === rows.set ? rows : rows.reshaped({ set });
  }
}

function requireLogged(table: TargetTable, needed: readonly number[], logged: readonly number[]): void {
  const column = table.columns[needed.find((place) => !logged.includes(place)) ?? -1];
  if (!column) return;
  const kind = column.generated ? replicatErrors.notComputed : replicatErrors.incompleteRow;
  throw kind(`a change gives no value for ${fullName(table)}.${column.name}.`);
}

/** An update that changes nothing still has to find its row, so it writes a matched value again. */
function touching(rows: RowSet, set: readonly number[], unwritten: ReadonlySet<number>): RowSet {
  const field = rows.match.findIndex((place) => place !== ADDRESS && !unwritten.has(place));
  if (field < 0 && set.length > 0) return rows.reshaped({ set });
  const source = Math.max(field, 0);
  const kept = rows.reshaped({ set });
  const fields = Array.from({ length: rows.count }, (_, row) => [...kept.texts(row), kept.text(row, source)]);
  return RowSet.of({ ...rows, set: [...set, rows.match[source]!] }, fields);
}
