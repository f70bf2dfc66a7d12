import type { Caller } from "../../../core/caller.ts";
import type { Database } from "../../../core/host/database.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { JsonObject } from "../../../lib/json/json.ts";

/** The first entry follows this hash, which is also the head of an empty chain. */
export const GENESIS = "0".repeat(64);

export const SOURCES = ["spine", "caller"] as const;
export type Source = (typeof SOURCES)[number];

export interface EntryHeader {
  position: number;
  at: number;
  source: Source;
  type: string;
  entity: string | null;
  data_hash: string;
}

export interface ChronicleRow extends EntryHeader {
  hash: string;
  salt: string;
  data: string;
  erased_by: number | null;
}

export const ROW_COLUMNS = "position, at, source, type, entity, data_hash, hash, salt, data, erased_by";

/**
 * These types are Spine's own audit: a caller cannot write them, and no erasure touches them. Only one type each is
 * reserved under `policy.` and `grant.`, since a caller may log an insurance policy or a research grant.
 */
export const AUDIT_TYPES =
  /^(?:(?:spine|chronicle|approval|pin|credential|token|login)\.|policy\.denied|grant\.revoked)/i;

export const ERASURE = "chronicle.erased";

/** An id follows from the position, so an entry that is gone can still be named. */
export function entryId(position: number): string {
  return `chr_${String(position).padStart(9, "0")}`;
}

export const ENTRY_ID = /^chr_\d{1,15}$/;

export function positionOf(id: string): number {
  return Number(id.slice("chr_".length));
}

/** Data has a salted hash of its own, so that a link can be checked without the data and reveals none of it. */
export function dataHash(salt: string, data: string): string {
  return sha256(salt + data);
}

export function headerOf(user: string, { position, at, source, type, entity, data_hash }: EntryHeader): string {
  return JSON.stringify([user, position, at, source, type, entity, data_hash]);
}

/** The header is hashed first, so that an extract can skip an entry by giving only that hash. */
export function linkHash(previous: string, user: string, link: EntryHeader): string {
  return sha256(previous + sha256(headerOf(user, link)));
}

export function rowAt(db: Database, user: string, position: number): ChronicleRow | undefined {
  return db.get(`SELECT ${ROW_COLUMNS} FROM chronicle WHERE user = ? AND position = ?`, user, position);
}

/** The recorded end of a chain, and the last position in the table. They agree unless someone has tampered. */
export interface ChainEnd {
  position: number;
  hash: string;
  last: number;
}

export function endOf(db: Database, user: string): ChainEnd {
  const sql = `SELECT coalesce(position, 0) AS position, coalesce(hash, ?) AS hash,
      coalesce((SELECT max(position) FROM chronicle WHERE user = ?), 0) AS last
    FROM (SELECT 1) LEFT JOIN chronicle_heads ON user = ?`;
  return db.get<ChainEnd>(sql, GENESIS, user, user) as ChainEnd;
}

export interface NewEntry {
  user: string;
  /** Dotted, such as `credential.used`. */
  type: string;
  entity?: string;
  data?: JsonObject;
  /** Who did it. Without this it is Spine itself, or the user whose chain it is. */
  by?: Actor;
}

/** A caller will do. */
export type Actor = Pick<Caller, "user"> & Partial<Pick<Caller, "client" | "token">>;

export interface ChronicleEntry {
  id: string;
  event_type: string;
  entity_id?: string;
  /** `caller` for what came through `chronicle_log`. */
  source: Source;
  data: JsonObject;
  at: string;
  hash: string;
  /** The entry that records the erasure of its data. */
  erased_by?: string;
}

export interface ChronicleFilter {
  /** Globs, of which one must fit. */
  types?: string[];
  entity?: string;
  source?: Source;
  since?: number;
  until?: number;
  /** A position in the chain. */
  before?: number;
  limit: number;
}
