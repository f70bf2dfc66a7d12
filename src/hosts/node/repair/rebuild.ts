import type { SqlValue } from "../../../core/host/database.ts";
import { migrate } from "../../../db/migrate.ts";
import { MIGRATIONS } from "../../../migrations.ts";
import { isVirtual, type Table, tablesOf } from "../../../modules/admin/index.ts";
import { isDisposable } from "../../../storage.ts";
import type { SqliteDatabase } from "../sqlite/sqlite.ts";
import { type DailyBackup, FIRST_BACKUP } from "../upkeep/backup-files.ts";
import { DatabasePages } from "./pages.ts";
import { type Shape, type StoredRecord, shapesOf } from "./records.ts";
import { isIn, readSource, type Source } from "./salvage.ts";

/** What became of a table that was damaged. */
export interface TableReport {
  table: string;
  /** Rows that were read from the damaged file. */
  saved: number;
  from_backup: number;
}

export interface Rebuilt {
  /** False when every page that is in use could be read. */
  damaged: boolean;
  rows: number;
  tables: TableReport[];
  /** Readable rows that were left out, because their table could not be told. */
  unplaced: number;
}

/** An older row of these may give access that has been taken away since, or delete what is in use again. */
const NEVER_FROM_BACKUP =
  /^(tokens|oauth_records|consent_grants|secret_bindings|user_groups|group_members|doomed_blobs|vault_retired_keys)$/;

/** False when the table does not take the row, as when it has one with that key. */
function insert(db: SqliteDatabase, { name, hasRowids, columns, alias }: Shape, record: StoredRecord): boolean {
  const cells = record.values.flatMap((value, index) =>
    columns[index] === alias ? [] : [{ column: `"${columns[index]?.name}"`, value }],
  );
  if (hasRowids) cells.push({ column: "rowid", value: record.rowid ?? null });
  const sql = `INSERT OR IGNORE INTO ${name} (${cells.map(({ column }) => column)}) VALUES (${cells.map(() => "?")})`;
  db.run(sql, ...(cells.map(({ value }) => value) as SqlValue[]));
  return db.get<{ count: number }>("SELECT changes() AS count")?.count === 1;
}

/** The empty tables of the time at which the file was last opened. */
function recreateSchema(db: SqliteDatabase, { migrations }: Source): void {
  if (!migrations) return;
  const applied = MIGRATIONS.filter(({ name }) => migrations.includes(name));
  for (const { name } of tablesOf(db)) db.script(`DROP TABLE ${name}`);
  migrate(db, "The repaired database", applied);
}

class DatabaseRebuilder {
  readonly #shapes: Shape[];
  readonly #tables: Map<string, TableReport & { sql: string }>;
  readonly #sequences = new Map<string, number>();

  constructor(
    private readonly db: SqliteDatabase,
    private readonly source: Source,
  ) {
    this.#shapes = shapesOf(db).filter(({ name }) => name !== "sqlite_master" && name !== "migrations");
    const own = tablesOf(db).filter((table) => !isVirtual(table) && table.name !== "migrations");
    this.#tables = new Map(own.map(({ name, sql }) => [name, { table: name, sql, saved: 0, from_backup: 0 }]));
  }

  /** Indexes are walked too, so that none of their pages is taken for a table's. */
  run(backup?: DailyBackup): Rebuilt {
    const { db } = this;
    const { salvage, trees } = this.source;
    const seeded = [...this.#tables.keys()].filter((table) => db.get(`SELECT 1 FROM ${table}`));
    for (const table of seeded)
      db.script(`CREATE TEMP TABLE seed_${table} AS SELECT * FROM ${table}; DELETE FROM ${table}`);
    for (const shape of this.#shapes) salvage.walk(shape, trees.get(shape.name)?.root, this.#save);
    salvage.gather(this.#shapes, this.#save);
    if (backup) this.#fillGaps(backup);
    for (const table of seeded.filter((one) => !db.get(`SELECT 1 FROM ${one}`)))
      db.run(`INSERT INTO ${table} SELECT * FROM seed_${table}`);
    for (const [name, seq] of this.#sequences) {
      db.run("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", name, seq);
      if (!db.get("SELECT 1 FROM sqlite_sequence WHERE name = ?", name))
        db.run("INSERT INTO sqlite_sequence VALUES (?, CAST(? AS INTEGER))", name, seq);
    }
    const all = [...this.#tables.values()].map(({ sql: _sql, ...report }) => report);
    return {
      damaged: salvage.gaps.size > 0,
      rows: all.reduce((sum, { saved }) => sum + saved, 0),
      tables: all.filter(({ table }) => salvage.gaps.has(table)),
      unplaced: salvage.unplaced,
    };
  }

  readonly #save = (shape: Shape, record: StoredRecord): void => {
    const report = this.#tables.get(shape.name);
    if (shape.name === "sqlite_sequence") this.#sequences.set(String(record.values[0]), Number(record.values[1]));
    if (!report) return;
    if (insert(this.db, shape, record)) report.saved++;
    else this.source.salvage.lose(shape, record.rowid ? { after: record.rowid - 1n, last: record.rowid } : {});
  };

  /** False when the data has been replaced since that backup, so that its ids mean other things. */
  #descendsFrom({ salvage, trees }: Source): boolean {
    const own = this.db.get<{ at: number }>("SELECT finished_at AS at FROM jobs WHERE name = ?", FIRST_BACKUP);
    if (!own) return this.source.salvage.gaps.has("jobs");
    let same = false;
    salvage.walk(
      this.#shapes.find(({ name }) => name === "jobs") as Shape,
      trees.get("jobs")?.root,
      (_shape, { values }) => {
        same ||= values[0] === FIRST_BACKUP && Number(values[1]) === own.at;
      },
    );
    return same;
  }

  /** Only the gaps are filled, so that what was deleted elsewhere stays deleted. */
  #fillGaps({ file }: DailyBackup): void {
    const pages = new DatabasePages(file);
    try {
      const { salvage, trees } = readSource(pages, shapesOf(this.db));
      if (!this.#descendsFrom({ salvage, trees })) return;
      for (const shape of this.#shapes) {
        const { name } = shape;
        const [gaps, report, tree] = [this.source.salvage.gaps.get(name), this.#tables.get(name), trees.get(name)];
        if (!gaps || !report || !tree || isDisposable(name) || NEVER_FROM_BACKUP.test(name)) continue;
        // A column that was added since is the only change that leaves its rows readable.
        if (!report.sql.startsWith(tree.sql?.replace(/\s*\)[^)]*$/, "") ?? "")) continue;
        salvage.walk(shape, tree.root, (_shape, record) => {
          if (gaps.some((gap) => isIn(gap, record.rowid)) && insert(this.db, shape, record)) report.from_backup++;
        });
      }
    } finally {
      pages.close();
    }
  }
}

/** Fills a new database with every readable row of another, and migrates it. Call it inside a transaction. */
export function rebuild(db: SqliteDatabase, source: Source, backup?: DailyBackup): Rebuilt {
  recreateSchema(db, source);
  // Triggers are dropped meanwhile, since the rows that they would add are in the file already.
  const triggers = db.all<Table>("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'");
  for (const { name } of triggers) db.script(`DROP TRIGGER ${name}`);
  const rebuilt = new DatabaseRebuilder(db, source).run(backup);
  for (const { sql } of triggers) db.script(sql);
  migrate(db, "The repaired database", MIGRATIONS);
  return rebuilt;
}
