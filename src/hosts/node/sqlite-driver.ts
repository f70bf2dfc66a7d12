import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";
import type { SqlValue } from "../../core/database.ts";

export interface Statement {
  all(...params: SqlValue[]): unknown[];
  get(...params: SqlValue[]): unknown;
  run(...params: SqlValue[]): unknown;
}

/** What `better-sqlite3` and `node:sqlite` have in common. */
export interface Driver {
  prepare(sql: string): Statement;
  exec(sql: string): unknown;
  close(): unknown;
  readonly inTransaction?: boolean;
  readonly isTransaction?: boolean;
}

/** SQLite's primary result codes, which `node:sqlite` gives as numbers. */
const CODES: Record<number, string> = {
  3: "PERM",
  5: "BUSY",
  8: "READONLY",
  10: "IOERR",
  11: "CORRUPT",
  13: "FULL",
  14: "CANTOPEN",
  26: "NOTADB",
};

/** Such as `BUSY`. Absent for an error that is not SQLite's. */
export function resultCode(error: unknown): string | undefined {
  const { code, errcode } = (error ?? {}) as { code?: unknown; errcode?: number };
  return errcode === undefined ? /^SQLITE_([A-Z]+)/.exec(String(code))?.[1] : CODES[errcode & 0xff];
}

/** `better-sqlite3` takes half as long again to make rows as objects than to make lists that are given their names here. */
function withQuickRows(statement: BetterSqlite.Statement<SqlValue[]>): Statement {
  if (!statement.reader) return statement;
  let names: string[] = [];
  const named = (values: unknown): unknown => {
    const list = values as unknown[];
    if (names.length !== list.length) names = statement.columns().map(({ name }) => name);
    const row: Record<string, unknown> = {};
    for (let index = 0; index < list.length; index++) row[names[index] as string] = list[index];
    return row;
  };
  statement.raw();
  return {
    all: (...params) => statement.all(...params).map(named),
    get(...params) {
      const values = statement.get(...params);
      return values && named(values);
    },
    run: (...params) => statement.run(...params),
  };
}

/**
 * Claude Desktop on macOS loads no native module that Anthropic has not signed, and none loads after Node has been
 * upgraded under it. Node's own SQLite, which has FTS5 from 22.16 on, then takes its place.
 */
export function openDriver(file: string, timeout: number): Driver {
  const load = createRequire(import.meta.url);
  try {
    const sqlite = new (load("better-sqlite3") as typeof BetterSqlite)(file, { timeout });
    const prepare = sqlite.prepare.bind(sqlite);
    return Object.assign(sqlite, { prepare: (sql: string) => withQuickRows(prepare(sql)) });
  } catch (error) {
    const refused = String((error as NodeJS.ErrnoException).code).startsWith("ERR_DLOPEN_");
    const own = refused && (process.getBuiltinModule("node:sqlite") as OwnSqlite | undefined);
    if (!own || !("backup" in own)) throw error;
    return new own.DatabaseSync(file, { timeout });
  }
}

/** `backup` came in the same release as FTS5 and `timeout`. */
interface OwnSqlite {
  DatabaseSync: new (file: string, options: { timeout: number }) => Driver;
  backup?: unknown;
}
