import type { Database } from "../../../core/host/database.ts";
import type { PageRequest, TranscriptFile, TranscriptPage } from "../../../core/host/transcripts.ts";

/** How far a transcript has been read, and what could not be understood of it. */
export interface Source {
  cursor: unknown;
  /** Set when some of it was skipped. It is read again once the exclusions or the version of Spine differ from these. */
  skippedUnder: string | null;
  records: number;
  unknown: Record<string, number>;
}

/** The files that have changed since they were last read to their end, oldest first, so that a fork follows its parent. */
export function changedFiles(db: Database, files: TranscriptFile[], rules: string): TranscriptFile[] {
  // One JSON text is several times quicker to hand over than a row each.
  const sql = `SELECT json_group_array(version || ' ' || path) AS read FROM conversation_sources
    WHERE coalesce(skipped_under, ?) = ?`;
  const read = new Set(JSON.parse(db.get<{ read: string }>(sql, rules, rules)?.read ?? "[]"));
  return files.filter(({ path, version }) => !read.has(`${version} ${path}`)).sort((a, b) => a.createdAt - b.createdAt);
}

export function loadSource(db: Database, path: string, rules: string): Source {
  const row = db.get<{ cursor: string | null; skipped_under: string | null; records: number; unknown: string }>(
    `SELECT cursor, skipped_under, records, unknown FROM conversation_sources
      WHERE path = ? AND coalesce(skipped_under, ?) = ?`,
    ...[path, rules, rules],
  );
  return {
    cursor: row?.cursor ? JSON.parse(row.cursor) : undefined,
    skippedUnder: row?.skipped_under ?? null,
    records: row?.records ?? 0,
    unknown: JSON.parse(row?.unknown ?? "{}"),
  };
}

export function addCounts(counts: Record<string, number>, more: Record<string, number>): Record<string, number> {
  const sums = new Map(Object.entries(counts));
  for (const [type, count] of Object.entries(more)) sums.set(type, (sums.get(type) ?? 0) + count);
  return Object.fromEntries(sums);
}

/** The state of a source once one more page of it is stored. */
export function afterPage(source: Source, page: TranscriptPage, skippedUnder: string | null): Source {
  return {
    cursor: page.cursor,
    skippedUnder: skippedUnder ?? source.skippedUnder,
    records: page.records + (page.first ? 0 : source.records),
    unknown: addCounts(page.first ? {} : source.unknown, page.unknown),
  };
}

export function saveSource(db: Database, { file }: PageRequest, source: Source, page: TranscriptPage): void {
  const { cursor, skippedUnder, records, unknown } = source;
  db.run(
    "INSERT OR REPLACE INTO conversation_sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[file.path, file.client, page.more ? "" : file.version, file.modifiedAt, skippedUnder, records],
    ...[JSON.stringify(unknown), page.error ?? null, cursor === undefined ? null : JSON.stringify(cursor)],
  );
}

/** Forgets the files that could not be read, so that those that are still there are tried again. */
export function retryFailed(db: Database): void {
  if (db.get("SELECT 1 FROM conversation_sources WHERE error NOT NULL"))
    db.run("DELETE FROM conversation_sources WHERE error NOT NULL");
}

const RECENT_FILES = 20;
/** Clients add kinds of records all the time, and a few that are skipped lose nothing that was said. */
const DRIFTED_SHARE = 0.2;
const TYPES_NAMED = 5;

export interface ClientFormat {
  client: string;
  files: number;
  /** These three are of its latest files only, since old ones would hide a change. */
  records: number;
  unknown: number;
  unknownTypes: string[];
  failed: { path: string; error: string }[];
  drifted: boolean;
}

/** Says for each client how much of what it has written lately was understood. */
export function clientFormats(db: Database): ClientFormat[] {
  const clients = db.all<{ client: string; files: number }>(
    "SELECT client, count(*) AS files FROM conversation_sources GROUP BY client",
  );
  return clients.map(({ client, files }) => {
    const recent = db.all<{ path: string; records: number; unknown: string; error: string | null }>(
      "SELECT path, records, unknown, error FROM conversation_sources WHERE client = ? ORDER BY modified_at DESC LIMIT ?",
      ...[client, RECENT_FILES],
    );
    const counts = recent.map((row): Record<string, number> => JSON.parse(row.unknown));
    const total = (one: Record<string, number>): number => Object.values(one).reduce((sum, count) => sum + count, 0);
    const all = counts.reduce(addCounts, {});
    const records = recent.reduce((sum, row) => sum + row.records, 0);
    // The newest file is the first to show what an update of the client has changed.
    const newest = total(counts[0] ?? {}) > DRIFTED_SHARE * Math.max(recent[0]?.records ?? 0, 1 / DRIFTED_SHARE);
    const types = Object.entries(all).sort(([, a], [, b]) => b - a);
    return {
      client,
      files,
      records,
      unknown: total(all),
      unknownTypes: types.slice(0, TYPES_NAMED).map(([type]) => type),
      failed: recent.flatMap(({ path, error }) => (error ? [{ path, error }] : [])),
      drifted: newest || total(all) > DRIFTED_SHARE * records,
    };
  });
}
