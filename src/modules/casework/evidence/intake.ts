import { messageOf, SpineError, toSpineError } from "../../../core/errors.ts";
import type { Database } from "../../../core/host/database.ts";
import { yieldToEventLoop } from "../../../core/host/host.ts";
import type { RequestOptions } from "../../../core/tool/call.ts";
import { isoTime, MINUTE, SECOND, unlessAborted } from "../../../lib/clock.ts";
import { eachAtOnce } from "../../../lib/each-at-once.ts";
import { newId } from "../../../lib/ids.ts";
import { clip, type JsonObject } from "../../../lib/json/json.ts";
import type { SourceFile, SourceListing } from "../sources/source-file.ts";
import { finishErasing } from "./erase.ts";
import { extractText, type Intake } from "./extract.ts";
import { identify } from "./formats/identify.ts";
import type { Attachment } from "./formats/reading.ts";
import { adopt, bytesOf, type Copy, conditionOf, discard, keyOf, sweep, writeCopy } from "./originals.ts";
import type { EvidenceParts, Ingested } from "./parts.ts";
import { recognize } from "./recognize.ts";
import {
  type CaseKey,
  childrenOf,
  existingRow,
  findRow,
  hasOcrText,
  noteCustody,
  type Row,
  recordHash,
  withWorkLeft,
} from "./rows.ts";

interface Arrival {
  filename: string;
  /** The item that held it. */
  parent?: string;
  /** What the custody entry says of where it came from. */
  source: JsonObject;
}

interface Registered {
  row: Row;
  duplicate: boolean;
  repaired: boolean;
}

function insert({ host, into, evidenceType }: Intake, copy: Copy, { filename, parent }: Arrival): Row {
  const now = host.clock.now();
  const sql = `INSERT INTO evidence
      (id, user, case_id, parent, filename, sha256, bytes, evidence_type, added_at, media_type, text_status)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending') RETURNING *`;
  return host.db.get<Row>(
    sql,
    ...[newId("evd", now), into.user, into.id, parent ?? null, filename, copy.sha256, copy.bytes],
    ...[evidenceType ?? null, now, identify(copy.start, filename).mediaType],
  ) as Row;
}

/** Makes a written copy an item of the case, with its custody entry, in one transaction. */
async function register(intake: Intake, copy: Copy, arrival: Arrival): Promise<Registered> {
  const { host, chronicle, events, cases, into, caller, signal } = intake;
  const by = caller?.user;
  const { db } = host;
  const { filename, parent, source } = arrival;
  const checked = keyOf(host, copy);
  const condition = checked && (await conditionOf(host, copy, signal));
  const registered = db.transaction(() => {
    // The case or the parent may have been erased while the file was being written.
    if (caller) cases.require(caller, into.id, "write", into.user);
    if (parent) existingRow(db, parent);
    const holders = db.all<Row>("SELECT * FROM evidence WHERE user = ? AND sha256 = ?", into.user, copy.sha256);
    const stored = keyOf(host, copy);
    const needed = !stored || (stored === checked && condition !== "intact");
    if (needed) {
      adopt(host, copy);
      for (const row of holders) noteCustody(chronicle, row, "repaired", { was: condition ?? "missing", by });
    }
    const known = holders.find(({ case_id }) => case_id === into.id);
    const row = known ?? insert(intake, copy, arrival);
    const sql = "INSERT OR IGNORE INTO evidence_arrivals VALUES (?, ?, ?, ?) RETURNING 1";
    const isNews = db.get(sql, row.id, parent ?? "", filename, into.user);
    const custody = { filename, parent, ...source, by };
    if (!known) {
      noteCustody(chronicle, row, "ingested", { ...custody, bytes: row.bytes, record_sha256: recordHash(row) });
      events.publish("evidence.ingested", { id: row.id, case_id: into.id }, cases.soleReaderOf(into.user, into.id));
    } else if (isNews) noteCustody(chronicle, row, "received_again", custody);
    return { row, duplicate: known !== undefined, repaired: needed && holders.length > 0 };
  });
  if (registered.repaired) await sweep(host);
  return registered;
}

const NAME_CHARS = 1000;

interface StoredFile extends Registered {
  arrival: Arrival;
  start: Uint8Array;
}

function toIngested(
  db: Database,
  row: Row,
  { filename, parent }: Omit<Arrival, "source">,
  duplicate: boolean,
): Ingested {
  const { id, sha256, text_status, reason } = row;
  const ocr = hasOcrText(db, row);
  return {
    id,
    filename,
    sha256,
    duplicate,
    text_status,
    ...(ocr && { ocr }),
    ...(reason && { reason }),
    ...(parent && { parent }),
  };
}

/** What an item holds is listed once, however often that item occurs. */
function knownChildren(intake: Intake, parent: string, listed = new Set<string>()): Ingested[] {
  const { db } = intake.host;
  if (listed.has(parent)) return [];
  listed.add(parent);
  return childrenOf(db, parent).flatMap(({ id, filename }) => [
    toIngested(db, existingRow(db, id), { filename, parent }, true),
    ...knownChildren(intake, id, listed),
  ]);
}

/**
 * Stores and registers a file. `turn` settles when the file before it is registered, so that items keep their order.
 */
async function store(
  intake: Intake,
  stream: ReadableStream<Uint8Array>,
  arrival: Arrival,
  turn?: Promise<unknown>,
): Promise<StoredFile> {
  const { host, into, signal } = intake;
  const copy = await writeCopy(host, into.user, stream, signal);
  try {
    if (turn) await unlessAborted(turn, signal);
    const named = { ...arrival, filename: clip(arrival.filename, NAME_CHARS) };
    return { ...(await register(intake, copy, named)), arrival: named, start: copy.start };
  } finally {
    await discard(host, copy.key);
  }
}

/** Custody entries are handed over in exports. A link's query is often its key, and a home folder names a login. */
function originOf({ host }: Intake, { via, origin }: SourceFile): string {
  if (via === "url") return origin.replace(/[?#].*/s, "");
  const home = host.machine?.homeFolder;
  const rest = home && origin.startsWith(home) ? origin.slice(home.length) : "";
  return /^[/\\]/.test(rest) ? `~${rest}` : origin;
}

async function storeFile(intake: Intake, file: SourceFile, turn?: Promise<unknown>): Promise<StoredFile> {
  const { name, via, modifiedAt } = file;
  const origin = originOf(intake, file);
  const source = { via, ...(origin && { origin }), ...(modifiedAt && { modified_at: isoTime(modifiedAt) }) };
  return store(intake, await file.open(), { filename: name, source }, turn);
}

/** Returns a function that hands each file the `turn` for `store`. */
function takingTurns(): (keep: (turn: Promise<unknown>) => Promise<StoredFile>) => Promise<StoredFile> {
  let turn: Promise<unknown> = Promise.resolve();
  return (keep) => {
    const kept = keep(turn);
    turn = Promise.allSettled([turn, kept]).then(() => undefined);
    return kept;
  };
}

/** Extracts an item's text, and ingests and returns its attachments. */
async function readItem(intake: Intake, row: Row, start: Uint8Array): Promise<Ingested[]> {
  const children: Ingested[][] = [];
  const inTurn = takingTurns();
  await extractText(intake, row, start, async ({ filename, bytes }: Attachment, zips = intake.zips) => {
    const inner = { ...intake, depth: (intake.depth ?? 0) + 1, zips, filesAtATime: 1 };
    const arrival = { filename, parent: row.id, source: { via: "attachment" } };
    const place = children.push([]) - 1;
    const kept = await inTurn((turn) => store(inner, new Blob([bytes]).stream(), arrival, turn));
    children[place] = await finish(inner, kept);
    intake.advanced?.();
  });
  return children.flat();
}

async function areIntact({ host, signal }: Intake, items: Ingested[]): Promise<boolean> {
  for (const { id } of items)
    if ((await conditionOf(host, existingRow(host.db, id), signal)) !== "intact") return false;
  return true;
}

/** Whether reading the item again may give more than it did. */
function mayGiveMore({ password }: Intake, { text_status }: Pick<Ingested, "text_status">): boolean {
  return (
    text_status === "too_large" || (password !== undefined && ["locked", "scanned", "partial"].includes(text_status))
  );
}

async function finish(intake: Intake, { row, arrival, start, duplicate, repaired }: StoredFile): Promise<Ingested[]> {
  const { db } = intake.host;
  const isUnread = (repaired || row.work_left === "text") && isWorthReading(row);
  if (isUnread && repaired) db.run("UPDATE evidence SET work_left = 'text' WHERE id = ?", row.id);
  const known = knownChildren(intake, row.id);
  // A limit of time or memory may have been the machine's fault, and a damaged attachment is repaired from its holder.
  const isComplete =
    !isUnread &&
    !mayGiveMore(intake, row) &&
    !(intake.password && known.some((child) => mayGiveMore(intake, child))) &&
    (await areIntact(intake, known));
  if (intake.zips) intake.zips.left.files -= 1 + (isComplete ? known.length : 0);
  const children = isComplete ? known : await readItem(intake, row, start);
  await recognize(intake, row.id);
  const item = toIngested(db, existingRow(db, row.id), arrival, duplicate);
  return [{ ...item, ...(repaired && { repaired }) }, ...children];
}

export async function addFile(intake: Intake, file: SourceFile): Promise<Ingested[]> {
  return finish(intake, await storeFile(intake, file));
}

/** Reads a stored item with its password. */
export async function unlock(intake: Intake, row: Row): Promise<Ingested[]> {
  const arrival = { filename: row.filename, parent: row.parent ?? undefined, source: {} };
  const start = await bytesOf(intake.host, row);
  const items = await finish(intake, { row, arrival, start, duplicate: true, repaired: false });
  if (items[0]?.text_status === "locked") throw new SpineError("validation", items[0].reason ?? "It is still locked.");
  return items;
}

/** This many files keep both the disk and the threads busy. */
const FILES_AT_A_TIME = 6;
const PROGRESS_EVERY_MS = 200;

interface FolderResult {
  items: Ingested[];
  skipped: { filename: string; reason: string }[];
}

/**
 * Ingests a file or a folder. In a folder, a file that cannot be stored is listed with the reason, and the rest go on.
 */
export async function addListing(
  intake: Intake,
  { isFolder, files, skipped: passedOver }: SourceListing,
  progress: RequestOptions["progress"],
): Promise<FolderResult> {
  const { host, signal } = intake;
  await sweep(host);
  const skipped = passedOver.map(({ name, reason }) => ({ filename: name, reason }));
  let [done, reportedAt] = [0, 0];
  const advance = (total?: number): void => {
    if (++done !== total && host.clock.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = host.clock.now();
    progress?.({ progress: done, total });
  };
  if (!isFolder && files[0]) {
    // A host with no machine has no threads to keep busy, and little memory.
    const filesAtATime = host.machine ? FILES_AT_A_TIME : 1;
    return { items: await addFile({ ...intake, advanced: advance, filesAtATime }, files[0]), skipped };
  }

  const results: Ingested[][] = files.map(() => []);
  const inTurn = takingTurns();
  await eachAtOnce(files, FILES_AT_A_TIME, async (file, index) => {
    signal.throwIfAborted();
    try {
      results[index] = await finish(intake, await inTurn((turn) => storeFile(intake, file, turn)));
    } catch (error) {
      skipped.push({ filename: file.name, reason: messageOf(error) });
    }
    advance(files.length);
  });
  signal.throwIfAborted();
  return { items: results.flat(), skipped };
}

/** A younger item is most likely still being read by the call that added it. */
const LEFT_FOR = 10 * MINUTE;

/** Jobs take turns, so this one starts nothing more after so long. */
const TURN = 20 * SECOND;
const ITEMS_A_TURN = 1000;

/** Only pictures, and files that no reader knew, can gain from newer readers. */
function isWorthReading({ text_status, media_type }: Row): boolean {
  return (
    ["pending", "unsupported"].includes(text_status) ||
    (["scanned", "transcribed"].includes(text_status) && media_type !== "application/pdf")
  );
}

async function finishItem(parts: EvidenceParts, id: string, signal: AbortSignal, until?: number): Promise<void> {
  const { host } = parts;
  const { db, log } = host;
  const row = findRow(db, id);
  if (!row) return;
  const { user, case_id, evidence_type } = row;
  const intake = { ...parts, into: { id: case_id, user }, evidenceType: evidence_type ?? undefined, signal, until };
  try {
    if (row.work_left === "text" && isWorthReading(row)) await readItem(intake, row, await bytesOf(host, row));
    else db.run("UPDATE evidence SET work_left = 'ocr' WHERE id = ? AND work_left = 'text'", id);
    await recognize(intake, id);
  } catch (error) {
    signal.throwIfAborted();
    // A missing copy is not looked for every minute. Ingesting the file again repairs it, and then reads it.
    if (toSpineError(error).type === "not_found") db.run("UPDATE evidence SET work_left = NULL WHERE id = ?", id);
    log("warn", "The text of an item could not be read", { id, error: messageOf(error) });
  }
  await yieldToEventLoop(host);
}

/** Finishes what a killed or cancelled call left half done, and reads what an older Spine could not. */
export async function finishInterruptedWork(parts: EvidenceParts, signal: AbortSignal): Promise<void> {
  const { host } = parts;
  const { db, clock } = host;
  await finishErasing(host);
  const until = clock.now() + TURN;
  const sql = `SELECT id ${withWorkLeft(host)} AND (text_status != 'pending' OR added_at < ?) LIMIT ${ITEMS_A_TURN}`;
  for (const { id } of db.all<{ id: string }>(sql, clock.now() - LEFT_FOR)) {
    if (clock.now() > until) return;
    await finishItem(parts, id, signal, until);
  }
}

export async function finishReading(parts: EvidenceParts, of: CaseKey, signal: AbortSignal): Promise<void> {
  const sql = `SELECT id ${withWorkLeft(parts.host)} AND user = ? AND case_id = ?`;
  for (const { id } of parts.host.db.all<{ id: string }>(sql, of.user, of.id)) await finishItem(parts, id, signal);
}
