import { OWNER } from "../../../core/caller.ts";
import type { Database } from "../../../core/host/database.ts";
import { type Host, yieldToEventLoop } from "../../../core/host/host.ts";
import { ownsMachine } from "../../../core/oversight.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { sha256 } from "../../../lib/ids.ts";
import { isObject, tryParseJson } from "../../../lib/json/json.ts";
import {
  type ChronicleRow,
  dataHash,
  ERASURE,
  endOf,
  entryId,
  GENESIS,
  headerOf,
  linkHash,
  positionOf,
  ROW_COLUMNS,
  rowAt,
} from "./chain.ts";

export function linkFault(user: string, previous: string, row: ChronicleRow): string | undefined {
  return linkHash(previous, user, row) === row.hash ? undefined : "was changed, moved or put in";
}

const isIntact = ({ salt, data, data_hash }: ChronicleRow): boolean => dataHash(salt, data) === data_hash;

function erasedIds(record: ChronicleRow | undefined): Set<unknown> {
  const data = record?.source === "spine" && record.type === ERASURE && isIntact(record) && tryParseJson(record.data);
  return new Set(isObject(data) && Array.isArray(data.entries) ? data.entries : []);
}

/** Checks that an entry's data matches its hash, or that it is gone and a later erasure record names it. */
export function dataChecker(db: Database, user: string): (row: ChronicleRow) => string | undefined {
  const erasures = new Map<number, Set<unknown>>();
  return (row) => {
    const { position, erased_by, salt, data } = row;
    if (erased_by === null && data !== "") return isIntact(row) ? undefined : "has data that was changed";
    if (salt + data !== "" && erased_by !== null) return "has data that was changed";
    const unrecorded = "has lost its data, and no erasure is recorded for it";
    if (erased_by === null || erased_by <= position) return unrecorded;
    const named = erasures.get(erased_by) ?? erasedIds(rowAt(db, user, erased_by));
    erasures.set(erased_by, named);
    return named.has(entryId(position)) ? undefined : unrecorded;
  };
}

const SLICE = 250;
const PROGRESS_EVERY = 200 * SLICE;

export type Verification = { ok: boolean; head: string; entries: number; first_bad: string | null; problem?: string };

/** Walks a user's chain up to where it ended when the walk began. `noted` must be the hash of one of its entries. */
export async function verify(host: Host, user: string, context: CallContext, noted = GENESIS): Promise<Verification> {
  const { db } = host;
  const end = endOf(db, user);
  const state = { head: end.hash, entries: end.position };
  const bad = (position: number, fault: string): Verification => {
    const id = entryId(position);
    return { ok: false, ...state, first_bad: id, problem: `Entry ${id} ${fault}.` };
  };
  const sql = `SELECT ${ROW_COLUMNS} FROM chronicle WHERE user = ? AND position > ? AND position <= ?
    ORDER BY position LIMIT ${SLICE}`;
  const dataFault = dataChecker(db, user);
  let previous = GENESIS;
  let checked = 0;
  let found = noted === GENESIS;
  while (checked < end.position) {
    const rows = db.all<ChronicleRow>(sql, user, checked || Number.MIN_SAFE_INTEGER, end.position);
    if (rows.length === 0) return bad(checked + 1, "is missing");
    for (const row of rows) {
      checked++;
      const fault = row.position > checked ? "is missing" : (linkFault(user, previous, row) ?? dataFault(row));
      if (fault) return bad(checked, fault);
      previous = row.hash;
      found ||= previous === noted;
    }
    if (checked % PROGRESS_EVERY === 0) context.progress?.({ progress: checked, total: end.position });
    await yieldToEventLoop(host);
    context.signal.throwIfAborted();
  }
  if (end.last > checked) return bad(checked + 1, "lies past the chain's recorded end");
  if (previous !== end.hash) return bad(checked, "is not the one that the chain ended with");
  if (found) return { ok: true, ...state, first_bad: null };
  const problem = /^[\da-f]{64}$/.test(noted)
    ? "No entry has the hash given as head: the chronicle was rewritten or cut short since it was noted."
    : "The chain is sound in itself, but head is not a whole hash, which has 64 hexadecimal digits.";
  return { ok: false, ...state, first_bad: null, problem };
}

/** Checks the caller's chain and, for the owner as an admin, everyone's. The first fault that it finds is the verdict. */
export async function verifyFor(
  host: Host,
  context: CallContext,
  noted?: string,
): Promise<Verification & { chains?: (Verification & { user: string })[] }> {
  const { caller } = context;
  const own = await verify(host, caller.user, context, noted);
  // A chain whose recorded end is gone still has entries, and one whose entries are gone still has its end.
  const sql = "SELECT user FROM chronicle_heads UNION SELECT user FROM chronicle ORDER BY user";
  const others = ownsMachine(caller) ? host.db.all<{ user: string }>(sql).filter(({ user }) => user !== OWNER) : [];
  if (others.length === 0) return own;
  const chains = [{ user: OWNER, ...own }];
  for (const { user } of others) chains.push({ user, ...(await verify(host, user, context)) });
  const bad = own.ok ? chains.find(({ ok }) => !ok) : undefined;
  const fault = bad && { ok: false, first_bad: bad.first_bad, problem: `In the chain of ${bad.user}: ${bad.problem}` };
  return { ...own, ...fault, chains };
}

/** An extract begins with the hash that it follows, and ends with the head. docs/internals/security.md gives the method. */
export type ExtractLine =
  | { previous: string }
  | { header_hash: string }
  | { id: string; header: string; salt: string; data: string; hash: string }
  | { head: string };

export async function* extract(
  host: Host,
  user: string,
  entryIds: string[],
  damaged: (problem: string) => void,
): AsyncGenerator<ExtractLine[]> {
  const { db } = host;
  const end = endOf(db, user);
  const shown = new Set(entryIds.map(positionOf));
  const dataFault = dataChecker(db, user);
  let reached = [...shown].reduce((least, position) => Math.min(least, position - 1), end.position);
  let previous = rowAt(db, user, reached)?.hash ?? GENESIS;

  function lineOf(row: ChronicleRow): ExtractLine {
    const { position, salt, data, hash, erased_by } = row;
    const [id, header] = [entryId(position), headerOf(user, row)];
    const fault = linkFault(user, previous, row) ?? (shown.has(position) ? dataFault(row) : undefined);
    if (position > reached + 1) damaged(`Chronicle entry ${entryId(reached + 1)} is missing.`);
    else if (fault) damaged(`Chronicle entry ${id} ${fault}.`);
    [reached, previous] = [position, hash];
    if (!shown.has(position)) return { header_hash: sha256(header) };
    if (erased_by !== null) shown.add(erased_by);
    return { id, header, salt, data, hash };
  }

  yield [{ previous }];
  const sql = `SELECT ${ROW_COLUMNS} FROM chronicle WHERE user = ? AND position > ? AND position <= ?
    ORDER BY position LIMIT ${SLICE}`;
  while (reached < end.position) {
    const rows = db.all<ChronicleRow>(sql, user, reached, end.position);
    if (rows.length === 0) break;
    yield rows.map(lineOf);
    await yieldToEventLoop(host);
  }
  if (previous !== end.hash || end.last > end.position) damaged("The chronicle does not end where it was recorded to.");
  yield [{ head: end.hash }];
}
