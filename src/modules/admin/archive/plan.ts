import { parseJsonc } from "../../../core/config/jsonc.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import type { Blobs } from "../../../core/host/host.ts";
import type { Migration } from "../../../db/migrate.ts";
import type { Reader, Storage, TableRules } from "../../../db/storage.ts";
import type { Chronicle, VaultFeature } from "../../security/index.ts";

export interface ArchiveParts extends Services {
  chronicle: Chronicle;
  vault: VaultFeature;
  /** The host's own blobs, whose deletions are never postponed. */
  blobs: Blobs;
  migrations: Migration[];
  storage: Storage[];
}

export interface ExportOptions {
  staysHere?: boolean;
  overNetwork?: boolean;
}

/** Begins the name of each table that lasts only as long as one export or restore. */
export const SCRATCH = "_archive_";

export const TIDY_JOB = "clear-up-after-archives";

export const ARCHIVED_BLOB_KEY = /^(evidence|uploads)(\/[\w-]+)+$/;

/** Every module's archived tables, in the order of their names. */
export function archivedTables(storage: Storage[]): Map<string, TableRules> {
  const tables = storage.flatMap(({ archived, rules }) => archived.map((name) => [name, rules?.[name] ?? {}] as const));
  return new Map(tables.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Selects every blob that a row names. */
export const allBlobs = (storage: Storage[]): string => storage.flatMap(({ blobs }) => blobs ?? []).join(" UNION ALL ");

export const archivedBlobs = (storage: Storage[]): string =>
  `SELECT key, sha256 FROM (${allBlobs(storage)}) WHERE sha256 IS NOT NULL`;

export const isBlobInUse = (db: Database, storage: Storage[], key: string): boolean =>
  db.get(`${archivedBlobs(storage)} AND key = ?`, key) !== undefined;

export interface Table {
  name: string;
  sql: string;
}

export interface Column {
  name: string;
  type: string;
}

export const isVirtual = ({ sql }: Table): boolean => sql.startsWith("CREATE VIRTUAL");

/** Spine's own tables, without those that FTS5 keeps behind its virtual ones. */
export function tablesOf(db: Reader): Table[] {
  const tables = db.all<Table>(`SELECT name, sql FROM sqlite_master
    WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_*' ORDER BY name`);
  const virtual = tables.filter(isVirtual);
  return tables.filter(({ name }) => !virtual.some((one) => name.startsWith(`${one.name}_`)));
}

/** A table's columns and the key that orders it. A rowid counts as a column, since lists are ordered by it. */
export function shapeOf(db: Reader, { name, sql }: Table): { columns: Column[]; key: Column[] } {
  const columns = db.all<Column & { pk: number }>(`PRAGMA table_info(${name})`);
  const key = columns.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
  if (/WITHOUT ROWID/.test(sql) || (key.length === 1 && key[0]?.type === "INTEGER")) return { columns, key };
  const rowid = { name: "rowid", type: "INTEGER" };
  return { columns: [rowid, ...columns], key: [rowid] };
}

/** The last number that each archived table has given out. */
export function sequencesOf(db: Reader, storage: Storage[]): Record<string, number> {
  const archived = archivedTables(storage);
  const all = db.all<{ name: string; seq: number }>("SELECT name, seq FROM sqlite_sequence ORDER BY name");
  return Object.fromEntries(all.filter(({ name }) => archived.has(name)).map(({ name, seq }) => [name, seq]));
}

/** Throws if a restore would take anything from the hub. */
export function requireEmpty({ host: { db, config }, storage }: ArchiveParts): void {
  const held = [...archivedTables(storage)]
    .filter(([table, { countsAsData = "TRUE" }]) => db.get(`SELECT 1 FROM ${table} WHERE ${countsAsData} LIMIT 1`))
    .map(([table]) => table);
  const parsed = parseJsonc(config.text());
  // A restore keeps the hub's own `serve`.
  const isLost = (key: string): boolean => key !== "serve" && key !== "$schema";
  if (parsed.error || Object.keys(parsed.value ?? {}).some(isLost)) held.unshift("a config");
  if (held.length === 0) return;
  // A name with an underscore is mostly a part of another table's data, and says little to a person.
  const main = held.filter((name) => !name.includes("_"));
  const named = (main.length > 0 ? main : held).slice(0, 5);
  const some = named.join(", ") + (held.length > named.length ? " and more" : "");
  throw new SpineError("conflict", `This hub holds data (${some}), which a restore would replace.`, {
    hint: "Keep it with `spine backup FILE` if you may want it, then restore with --replace.",
  });
}
