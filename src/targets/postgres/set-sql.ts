import { quoteIdentifier, quoteName } from '../../drivers/postgres/index.js';
import { ADDRESS, type RowShape } from '../../replicat/row-set.js';
import { indexesWithin, type PostgresColumn, type PostgresIndex, type PostgresTable } from './catalog.js';

/** A column of the target, and the field of `v` that holds its values. */
export interface BoundField {
  readonly column: PostgresColumn;
  readonly name: string;
  readonly field: string;
  /** The field as a value of the column's type. */
  readonly value: string;
}

export type SetSize = 'one' | 'some' | 'many';

/** The pieces of SQL that every statement for one shape of rows is made of. The rows are `v`, the table is `t`. */
export class SetSql {
  readonly table: string;
  readonly matched: readonly BoundField[];
  readonly written: readonly BoundField[];
  /** The field with the address that the row is to have. */
  readonly newAddress: string | undefined;
  readonly indexes: readonly PostgresIndex[];

  constructor(
    readonly shape: RowShape,
    readonly live: PostgresTable,
    private readonly size: SetSize = 'some',
  ) {
    const { table, match, set } = shape;
    const columns = new Map(live.columns.map((column) => [column.name, column]));
    const bind = (places: readonly number[], first: number): BoundField[] =>
      places.flatMap((place, index) => {
        // The target lacks a virtual column that it cannot compute.
        const column = place === ADDRESS ? undefined : columns.get(table.columns[place]!.name);
        const field = `f${first + index}`;
        return column
          ? [{ column, field, name: quoteIdentifier(column.name), value: `v.${field}::${column.base}` }]
          : [];
      });
    this.table = `${live.partitioned ? '' : 'only '}${quoteName(table)}`;
    this.matched = bind(match, 0);
    this.written = bind(set, match.length);
    this.newAddress = set[0] === ADDRESS ? `f${match.length}` : undefined;
    this.indexes = indexesWithin(
      live,
      this.matched.map(({ column }) => column),
    );
  }

  get isUnique(): boolean {
    return this.indexes.some((index) => index.unique);
  }

  get isIndexed(): boolean {
    return this.indexes.some((index) => index.expression === null);
  }

  /** The parameters are the row count and an array for each field; for one row, its values. */
  rows(numbered = false): string {
    const { match, set } = this.shape;
    if (this.size === 'one') {
      const values = [...match, ...set].map((_, field) => `$${field + 2}::text as f${field}`);
      return `(select ${[...values, '$1::int8 as n'].join(', ')}) v`;
    }
    const fields = [...match, ...set].map(
      (place, field) => `unnest($${field + 2}::${place === ADDRESS ? 'bytea' : 'text'}[]) as f${field}`,
    );
    if (numbered || fields.length === 0) fields.push('generate_series(1, $1::int8) as n');
    const order = this.order();
    const select = `select ${fields.join(', ')}`;
    // The limit cuts nothing off. It makes a generic plan count on few rows, and so start from them.
    return `(${order ? `select * from (${select}) v order by ${order}` : select} limit $1::int8) v`;
  }

  /** Rows that are looked up in the order of the index find its pages, and often the table's, still in the cache. */
  private order(): string | undefined {
    if (this.size !== 'many' || this.shape.by === 'values') return undefined;
    const first = this.matched[0];
    return this.shape.by === 'address' ? 'f0' : first?.column.hashable ? first.value : undefined;
  }

  equalKeys(): string {
    return this.matched.map(({ column, name, value }) => `t.${name} ${column.equals} ${value}`).join(' and ');
  }

  /**
   * The matched values of `t` and of `v` as text. That tells 1.0 from 1.00, takes NULL for equal to NULL, and
   * serves types with no equality, such as json.
   */
  images(): { stored: string; wanted: string } {
    const image = (values: string[]): string => `(row(${values.join(', ')})::text collate "C")`;
    return {
      stored: image(this.matched.map(({ name }) => `t.${name}`)),
      wanted: image(this.matched.map(({ field, column }) => `v.${field}::${column.type}`)),
    };
  }

  assignments(): string {
    return this.written.map(({ name, value }) => `${name} = ${value}`).join(', ');
  }
}
