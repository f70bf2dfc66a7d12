import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, hash, randomBytes } from "node:crypto";
import { messageOf, SpineError } from "../../core/errors.ts";
import type { Job, Services } from "../../core/feature.ts";
import { type Host, yieldToEventLoop } from "../../core/host/host.ts";
import type { CallReport } from "../../core/tool/call.ts";
import { inSlices } from "../../db/slices.ts";
import { DAY, HOUR } from "../../lib/clock.ts";
import { createHook, type Hook } from "../../lib/hook.ts";
import { newId } from "../../lib/ids.ts";

const KEPT_FOR = DAY;
const PIECE_CHARS = 64_000;
const PIECES_PER_COMMIT = 16;
const ERASURE_EVENTS = ["memory.forgotten", "evidence.erased", "case.erased"];

function notFound(): never {
  throw new SpineError("not_found", "No result has this handle.", {
    hint: "Give the whole handle. It lasts a day; after that, make the call again.",
  });
}

export interface LongText {
  length: number;
  slice(start: number, end: number): string;
}

/** Keeps results that are too long to send at once, for `result_read` to page. */
export class LongResults {
  /** Gives the id of a result and the length of each page of it that is read. */
  readonly pageRead: Hook<[id: string, chars: number]> = createHook();
  readonly #services: Services;
  readonly #host: Host;
  /** Results that may not go on the disk, oldest first. */
  readonly #inMemory = new Map<string, { user: string; text: string; quotesUserData: boolean }>();
  #listening = false;

  constructor(services: Services) {
    this.#services = services;
    this.#host = services.host;
  }

  async keep(user: string, report: CallReport, text: string): Promise<string> {
    const handle = ResultHandle.create(this.#host.clock.now());
    if (report.storable) {
      try {
        await this.#store(handle, user, report, text);
        return handle.text;
      } catch (error) {
        this.#host.log("warn", "A long result could not be stored", { error: messageOf(error) });
      }
    }
    this.#keepInMemory(handle.text, user, report, text);
    return handle.text;
  }

  open(user: string, given: string): LongText {
    const held = this.#inMemory.get(given);
    if (held?.user === user) return held.text;
    const { db, clock } = this.#host;
    const handle = new ResultHandle(given);
    const sql = "SELECT chars FROM long_results WHERE handle = ? AND user = ? AND at > ?";
    const row = db.get<{ chars: number }>(sql, handle.id, user, clock.now() - KEPT_FOR) ?? notFound();
    const slice = (start: number, end: number): string => {
      const first = Math.floor(start / PIECE_CHARS);
      const pieces = db.all<{ piece: number; bytes: Uint8Array }>(
        "SELECT piece, utf16 AS bytes FROM long_result_pieces WHERE handle = ? AND piece >= ? AND piece < ? ORDER BY piece",
        ...[handle.id, first, Math.ceil(end / PIECE_CHARS)],
      );
      const charsOf = (piece: number): number => Math.min(PIECE_CHARS, row.chars - piece * PIECE_CHARS);
      const text = pieces
        .map(({ piece, bytes }) => handle.decrypt(piece, bytes, charsOf(piece)) ?? notFound())
        .join("");
      return text.slice(start - first * PIECE_CHARS, end - first * PIECE_CHARS);
    };
    return { length: row.chars, slice };
  }

  /** Drops the results that may quote a memory or evidence. With no user, it drops everyone's. */
  dropQuotingUserData(user?: string): void {
    this.#dropInMemory(user);
    this.#host.db.run("DELETE FROM long_results WHERE user = coalesce(?, user) AND quotes_user_data", user ?? null);
  }

  dropOfSession(user: string, session: string): void {
    this.#host.db.run("DELETE FROM long_results WHERE user = ? AND session = ?", user, session);
  }

  readonly expiry: Job = {
    name: "expire-long-results",
    everyMs: HOUR,
    run: (lock, signal) => {
      const { db, clock } = this.#host;
      const sql =
        "DELETE FROM long_results WHERE handle = (SELECT min(handle) FROM long_results) AND at <= ? RETURNING 1";
      return inSlices(this.#host, lock, signal, () => db.all(sql, clock.now() - KEPT_FOR).length > 0);
    },
  };

  async #store(
    handle: ResultHandle,
    user: string,
    { session, tool, quotesUserData }: CallReport,
    text: string,
  ): Promise<void> {
    const { db, clock } = this.#host;
    const pieces = Math.ceil(text.length / PIECE_CHARS);
    for (let first = 0; first < pieces; first += PIECES_PER_COMMIT) {
      if (first > 0) await yieldToEventLoop(this.#host);
      db.transaction(() => {
        if (first === 0)
          db.run(
            "INSERT INTO long_results VALUES (?, ?, ?, ?, ?, ?, ?)",
            ...[handle.id, user, session, tool, text.length, clock.now(), Number(quotesUserData)],
          );
        // It was dropped between two commits, and further pieces would have no owner.
        else if (!db.get("SELECT 1 FROM long_results WHERE handle = ?", handle.id)) return;
        for (let piece = first; piece < Math.min(pieces, first + PIECES_PER_COMMIT); piece++) {
          const bytes = handle.encrypt(piece, text.slice(piece * PIECE_CHARS, (piece + 1) * PIECE_CHARS));
          db.run("INSERT INTO long_result_pieces VALUES (?, ?, ?)", handle.id, piece, bytes);
        }
      });
    }
  }

  holdsInMemory(): boolean {
    return this.#inMemory.size > 0;
  }

  #keepInMemory(handle: string, user: string, { quotesUserData }: CallReport, text: string): void {
    let chars = text.length;
    for (const [older, held] of [...this.#inMemory].reverse()) {
      chars += held.text.length;
      if (chars > this.#host.capacity.heldChars) this.#inMemory.delete(older);
    }
    this.#inMemory.set(handle, { user, text, quotesUserData });
    if (this.#listening || !quotesUserData) return;
    this.#listening = true;
    // Another process may be the one that forgets.
    this.#services.events.subscribe((event) => ERASURE_EVENTS.includes(event.type) && this.#dropInMemory(event.user));
  }

  #dropInMemory(user: string | undefined): void {
    for (const [handle, held] of this.#inMemory) {
      if ((user ?? held.user) === held.user && held.quotesUserData) this.#inMemory.delete(handle);
    }
  }
}

const CIPHER = "aes-256-gcm";
const KEY_BYTES = 12;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** UTF-8 where that is shorter and exact, and otherwise UTF-16. A piece's length then tells which it is. */
function encode(text: string): Uint8Array {
  const shorter = Buffer.byteLength(text) + TAG_BYTES < 2 * text.length && !/\p{Surrogate}/u.test(text);
  return Buffer.from(text, shorter ? "utf8" : "utf16le");
}

const decode = (bytes: Uint8Array, chars: number): string =>
  Buffer.from(bytes).toString(bytes.length === 2 * chars ? "utf16le" : "utf8");

/**
 * Names a long result: the id of its row, and then the key to its text, which only the caller keeps. The text must come
 * back exactly, so it cannot be filtered, and it may hold keys that Spine does not know of.
 */
export class ResultHandle {
  readonly id: string;
  /** Absent for a result that version 0.1.0 stored, which is not encrypted. */
  readonly #key: Uint8Array | undefined;

  constructor(readonly text: string) {
    const [, id = text, key] = /^(res_[^_]+)_(.+)$/.exec(text) ?? [];
    this.id = id;
    this.#key = key === undefined ? undefined : hash("sha256", key, "buffer");
  }

  static create(now: number): ResultHandle {
    return new ResultHandle(`${newId("res", now)}_${randomBytes(KEY_BYTES).toString("hex")}`);
  }

  encrypt(piece: number, text: string): Uint8Array {
    const cipher = createCipheriv(CIPHER, this.#key as Uint8Array, nonceOf(piece));
    return Buffer.concat([cipher.update(encode(text)), cipher.final(), cipher.getAuthTag()]);
  }

  /** Absent when the key is not the one that the piece of so many characters was stored with. */
  decrypt(piece: number, bytes: Uint8Array, chars: number): string | undefined {
    if (!this.#key) return bytes.length === 2 * chars ? decode(bytes, chars) : undefined;
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, nonceOf(piece), { authTagLength: TAG_BYTES });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return decode(Buffer.concat([decipher.update(bytes.subarray(0, -TAG_BYTES)), decipher.final()]), chars);
    } catch {
      return undefined;
    }
  }
}

/** A key serves one result, so the number of a piece is a nonce that is never used twice. */
function nonceOf(piece: number): Uint8Array {
  const nonce = Buffer.alloc(NONCE_BYTES);
  nonce.writeUInt32BE(piece);
  return nonce;
}
