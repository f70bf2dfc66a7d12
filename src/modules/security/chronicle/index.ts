// The chronicle is the audit log: a hash chain for each user, in which any edit or removal shows.

import type { Feature, Services } from "../../../core/feature.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import type { Stage } from "../../../pipeline/stage.ts";
import { auditQuery } from "../tools/audit-query.ts";
import { chronicleLog } from "../tools/chronicle-log.ts";
import { chronicleQuery } from "../tools/chronicle-query.ts";
import { chronicleVerify } from "../tools/chronicle-verify.ts";
import { append, errorStage, RateLimitedLog } from "./append.ts";
import type { ChronicleEntry, ChronicleFilter, NewEntry } from "./chain.ts";
import { ERASURE, entryId, positionOf } from "./chain.ts";
import { about, query, rowsAbout } from "./query.ts";
import { type ExtractLine, extract, type Verification, verify } from "./verification.ts";

/** An erasure record names at most this many entries, to stay inside the size limit. */
const NAMED_BY_ONE_RECORD = 1000;

/** The salt goes with the data, so that the hash which stays cannot confirm a guess at it. */
function erase(services: Services, user: string, entityIds: string[]): number {
  const { db } = services.host;
  return db.transaction(() => {
    const positions = rowsAbout(db, user, entityIds)
      .filter(({ erased_by }) => erased_by === null)
      .map(({ position }) => position)
      .sort((a, b) => a - b);
    for (let start = 0; start < positions.length; start += NAMED_BY_ONE_RECORD) {
      const some = positions.slice(start, start + NAMED_BY_ONE_RECORD);
      const record = append(services, { user, type: ERASURE, data: { entries: some.map(entryId) } }, "spine");
      db.run(
        `UPDATE chronicle SET salt = '', data = '', erased_by = ?
          WHERE user = ? AND position IN (SELECT value FROM json_each(?))`,
        ...[positionOf(record.id), user, JSON.stringify(some)],
      );
    }
    return positions.length;
  });
}

/** What other features may do with the chronicle. */
export interface Chronicle {
  /** Joins the transaction in progress, if there is one. */
  append(entry: NewEntry): { id: string; hash: string };
  /**
   * Writes an entry that a caller can cause at will, such as a refusal, and returns whether it did. It never throws,
   * only counts under a flood, and writes nothing with SPINE_HISTORY=off.
   */
  note(entry: NewEntry): boolean;
  /** One user's entries, newest first. */
  query(user: string, filter: ChronicleFilter): Promise<ChronicleEntry[]>;
  /** Every entry about these entities, oldest first, without Spine's audit of itself. */
  about(user: string, entityIds: string[]): Promise<ChronicleEntry[]>;
  /**
   * Drops the data of the entries that `about` gives, keeps their hashes, and records that it did. Gives their number.
   * Joins the transaction in progress, if there is one.
   */
  erase(user: string, entityIds: string[]): number;
  /** Verifies any user's chain, as `chronicle_verify` does. */
  verify(user: string, context: CallContext): Promise<Verification>;
  /**
   * Yields the chain from the first of these entries to its end, and checks it. Other entries appear only as hashes.
   */
  extract(user: string, entryIds: string[], damaged: (problem: string) => void): AsyncIterable<ExtractLine[]>;
}

export interface ChronicleFeature extends Feature, Chronicle {
  /** Notes Spine's own errors, without their arguments. */
  stage: Stage;
}

export function createChronicle(services: Services): ChronicleFeature {
  const { host } = services;
  const limitedLog = new RateLimitedLog(services);
  return {
    tools: [chronicleLog(services), chronicleQuery(host), chronicleVerify(host), auditQuery(host)],
    append: (entry) => append(services, entry, "spine"),
    note: (entry) => limitedLog.add(entry),
    query: (user, filter) => query(host, user, filter),
    about: (user, entityIds) => about(host, user, entityIds),
    erase: (user, entityIds) => erase(services, user, entityIds),
    extract: (user, entryIds, damaged) => extract(host, user, entryIds, damaged),
    verify: (user, context) => verify(host, user, context),
    stage: errorStage(limitedLog),
    close: () => limitedLog.close(),
  };
}
