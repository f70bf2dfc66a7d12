import { createHash } from "node:crypto";
import PQueue from "p-queue";
import type { Caller } from "../../../core/caller.ts";
import { SpineError, toSpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { restAfter } from "../../../db/slices.ts";
import { eachAtOnce } from "../../../lib/each-at-once.ts";
import { decodeBlock, findTerms, readDocument } from "../tasks.ts";
import { identify } from "./formats/identify.ts";
import { type Attachment, overLimit, type Verdict, ZIP_FILES } from "./formats/reading.ts";
import { blocksOf, messagesOf } from "./formats/splitting.ts";
import { bytesOf, openOriginal } from "./originals.ts";
import type { EvidenceParts } from "./parts.ts";
import { type CaseKey, existingRow, noteCustody, type Row, type TextPart, unreadPages } from "./rows.ts";
import { piecesOf, storeParts } from "./text-store.ts";

const PARTS_AT_A_TIME = 12;

/** Takes an item's text as it is read, and commits it in slices. */
class TextWriter {
  readonly #host: Host;
  readonly #row: Row;
  readonly #signal: AbortSignal;
  readonly #hash = createHash("sha256");
  #waiting: TextPart[] = [];
  #last?: TextPart;

  constructor(host: Host, row: Row, signal: AbortSignal) {
    this.#host = host;
    this.#row = row;
    this.#signal = signal;
  }

  get isEmpty(): boolean {
    return !this.#last;
  }

  async write(page: number, text: string): Promise<void> {
    if (this.#last?.page !== page && !/\S/.test(text)) return;
    for (const piece of piecesOf(text)) {
      this.#last = { page, model_made: 0, part: this.#last?.page === page ? this.#last.part + 1 : 0, text: piece };
      this.#hash.update(piece);
      if (this.#waiting.push(this.#last) === PARTS_AT_A_TIME) await restAfter(this.#host, await this.#commit());
    }
  }

  /** Commits the rest together with `conclude`, which gets the hash of the whole text. */
  async end(conclude: (sha256: string) => void): Promise<void> {
    await this.#commit(() => conclude(this.#hash.digest("hex")));
  }

  /** Commits the waiting parts, and returns the time at which the transaction began. */
  async #commit(also?: () => void): Promise<number> {
    const { db, clock, offload } = this.#host;
    const parts = this.#waiting.splice(0);
    const texts = parts.map(({ text }) => text);
    const terms = parts.length > 0 ? await offload(findTerms, texts, this.#signal) : [];
    const began = clock.now();
    db.transaction(() => {
      // The row is read again, since the item may have been erased meanwhile.
      storeParts(db, existingRow(db, this.#row.id), parts, terms);
      also?.();
    });
    return began;
  }
}

/** What a zip may still unpack to, with the zips inside it. */
interface Allowance {
  files: number;
  bytes: number;
}

/** The context of one ingestion of files into a case. */
export interface Intake extends EvidenceParts {
  into: CaseKey;
  /** Absent when Spine itself finishes what a call left. */
  caller?: Caller;
  signal: AbortSignal;
  evidenceType?: string;
  /** How many attachments deep this item is. */
  depth?: number;
  /** It opens a locked PDF or zip, and must never be stored or logged. */
  password?: string;
  /** The zips that this item lies in. */
  zips?: { depth: number; left: Allowance };
  /** How many of a zip's files are added at once. The zips inside it get no such share, which would multiply. */
  filesAtATime?: number;
  /** After this time, OCR starts on no more pages. */
  until?: number;
  /** Is called for each message or attachment that has been added, and for each batch of OCR. */
  advanced?(): void;
}

const DEEPEST = 8;
const DEEPEST_ZIP = 3;
/** A file above this share of what a parser may hold is parsed while no other such file is. */
const LARGE_SHARE = 1 / 16;
const oneAtATime = new PQueue({ concurrency: 1 });

type AddChild = (attachment: Attachment, zips?: Intake["zips"]) => Promise<void>;

/** Adds a zip's files. Zips inside it draw on its allowance, since each alone may keep to the limits. */
async function unpack(
  { host, zips, filesAtATime = 1 }: Intake,
  files: Attachment[],
  addChild: AddChild,
): Promise<void> {
  const { depth, left } = zips ?? { depth: 0, left: { files: ZIP_FILES, bytes: host.capacity.parsedBytes } };
  if (depth >= DEEPEST_ZIP) throw new SpineError("too_large", `It lies inside ${DEEPEST_ZIP} other zips.`);
  await eachAtOnce(files, filesAtATime, (file) => {
    left.bytes -= file.bytes.length;
    if (left.bytes < 0) throw overLimit("With the zips inside it, its unpacked size", host.capacity, "parsedBytes");
    if (left.files <= 0)
      throw new SpineError("too_large", `With the zips inside it, it holds over ${ZIP_FILES} files.`);
    return addChild(file, { depth: depth + 1, left });
  });
}

async function read(
  intake: Intake,
  row: Row,
  start: Uint8Array,
  writer: TextWriter,
  addChild: AddChild,
): Promise<Verdict> {
  const { host, signal, password, depth = 0 } = intake;
  const { capacity } = host;
  if (depth > DEEPEST) return { status: "too_large", reason: `It lies over ${DEEPEST} attachments deep.` };
  const { kind, mediaType, verdict = {} } = identify(start, row.filename);
  const whole = start.length === row.bytes ? start : undefined;
  if (kind === "none" || (kind === "picture" && row.bytes > capacity.parsedBytes)) return verdict;
  if (kind === "text") {
    if (row.bytes > capacity.textBytes) throw overLimit("Its text", capacity, "textBytes");
    for await (const block of blocksOf(whole ? [whole] : await openOriginal(host, row))) {
      await writer.write(0, await host.offload(decodeBlock, block, signal));
    }
    return verdict;
  }
  if (kind === "mailbox") {
    let count = 0;
    for await (const bytes of messagesOf(await openOriginal(host, row), capacity)) {
      await addChild({ filename: `${row.filename}/message-${++count}.eml`, bytes });
    }
    await writer.write(0, `Messages, each kept as an item of its own: ${count}`);
    return {};
  }
  if (row.bytes > capacity.parsedBytes) throw overLimit("For a file of this kind, its size", capacity, "parsedBytes");
  const parse = async (): ReturnType<typeof readDocument.run> =>
    host.offload(
      readDocument,
      { kind, bytes: whole ?? (await bytesOf(host, row, row.bytes)), mediaType, password, capacity },
      signal,
    );
  const isLarge = row.bytes > capacity.parsedBytes * LARGE_SHARE;
  const { texts, attachments = [], ...rest } = await (isLarge ? oneAtATime.add(parse, { signal }) : parse());
  for (const [index, text] of texts.entries()) await writer.write(rest.pages ? index + 1 : 0, text);
  if (kind === "office" && !rest.mediaType) await unpack(intake, attachments, addChild);
  else for (const attachment of attachments) await addChild(attachment);
  return rest;
}

/**
 * Extracts an item's text and sets its status. A failure that is not the file's fault leaves it `pending` for a retry.
 */
export async function extractText(intake: Intake, row: Row, start: Uint8Array, addChild: AddChild): Promise<void> {
  const { host, chronicle, signal } = intake;
  const writer = new TextWriter(host, row, signal);
  const verdict = await read(intake, row, start, writer, addChild).catch((error: unknown): Verdict => {
    const { type, message } = toSpineError(error);
    if (type !== "too_large") throw error;
    return { status: "too_large", reason: message };
  });
  const empty = !verdict.status && writer.isEmpty;
  const { status = empty ? "empty" : "ok", reason = empty ? "It holds no text." : null } = verdict;
  const { mediaType = row.media_type, writtenAt = null, pages = null, scans = [] } = verdict;
  const { db } = host;
  await writer.end((text_sha256) => {
    const was = existingRow(db, row.id);
    // Another call has read it meanwhile, or this reading was only to repair what it holds.
    if (was.work_left !== "text" && !["too_large", "locked"].includes(was.text_status)) return;
    const now = { ...was, pages, scans: JSON.stringify(scans) };
    const isCovered = ["scanned", "unsupported"].includes(status) && unreadPages(db, now).length === 0;
    const standing = was.text_status === "transcribed" && isCovered ? [was.text_status, null] : [status, reason];
    const sql = `UPDATE evidence SET text_status = ?, reason = ?, media_type = ?, written_at = ?, pages = ?, scans = ?,
      work_left = ? WHERE id = ?`;
    const workLeft = ["scanned", "partial"].includes(status) ? "ocr" : null;
    db.run(sql, ...standing, mediaType, writtenAt, pages, now.scans, workLeft, row.id);
    if (standing[0] === was.text_status && writtenAt === was.written_at) return;
    noteCustody(chronicle, row, "text_read", { text_status: status, text_sha256, written_at: writtenAt });
  });
}
