import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { messageOf, toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import { tooLarge } from "../../../core/limits.ts";
import { isSecretName, REDACTED, type Redactor } from "../../../core/redaction/redactor.ts";
import { type Cancel, MINUTE } from "../../../lib/clock.ts";
import { isObject, type JsonObject } from "../../../lib/json/json.ts";
import type { Call, Stage } from "../../../pipeline/stage.ts";
import { dataHash, endOf, entryId, linkHash, type NewEntry, ROW_COLUMNS, type Source } from "./chain.ts";

const DATA_KB = 64;

/** Spine's own entries keep ids under names such as `token`, so only a caller's fields are judged by their names. */
function redactedJson(redactor: Redactor, data: JsonObject, source: Source): string {
  const clean = (value: unknown, field: string): unknown => {
    if (source === "caller" && value && value !== true && isSecretName(field)) return REDACTED;
    if (typeof value === "string") return redactor.forStorage(value, source === "caller" && value ? field : "");
    if (Array.isArray(value)) return value.map((item) => clean(item, field));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [redactor.forStorage(key), clean(item, key)]));
  };
  const text = JSON.stringify(data);
  if (Buffer.byteLength(text) > DATA_KB * 1024) throw tooLarge("A chronicle entry's data", `${DATA_KB} KB`);
  return JSON.stringify(clean(JSON.parse(text), ""));
}

/** Returns the text as SQLite will give it back, since a lone surrogate would change there and break the hash. */
function storedText(redactor: Redactor, text: string): string {
  return Buffer.from(redactor.forStorage(text)).toString();
}

export function append(services: Services, entry: NewEntry, source: Source): { id: string; hash: string } {
  const { db, clock } = services.host;
  const { user, by } = entry;
  const redactor = services.redactor.of(user);
  const type = storedText(redactor, entry.type);
  const entity = entry.entity === undefined ? null : storedText(redactor, entry.entity);
  const actor = by && { actor: { user: by.user, client: by.client, token: by.token?.id } };
  const data = redactedJson(redactor, { ...entry.data, ...actor }, source);
  const salt = randomUUID();
  const data_hash = dataHash(salt, data);
  return db.transaction(() => {
    // Following the recorded end, not the last row, keeps a new entry from covering up a removal.
    const end = endOf(db, user);
    const position = Math.max(end.position, end.last) + 1;
    const at = clock.now();
    const hash = linkHash(end.hash, user, { position, at, source, type, entity, data_hash });
    db.run(
      `INSERT INTO chronicle (user, ${ROW_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)`,
      ...[user, position, at, source, type, entity, data_hash, hash, salt, data],
    );
    db.run("INSERT OR REPLACE INTO chronicle_heads VALUES (?, ?, ?)", user, position, hash);
    return { id: entryId(position), hash };
  });
}

const PER_MINUTE = 30;

interface CountingWindow {
  user: string;
  type: string;
  count: number;
  cancel: Cancel;
}

/** Writes the entries that a caller can cause at will. Past a limit for each minute, type and user, it only counts. */
export class RateLimitedLog {
  readonly #services: Services;
  readonly #windows = new Map<string, CountingWindow>();

  constructor(services: Services) {
    this.#services = services;
  }

  add(entry: NewEntry): boolean {
    const { host } = this.#services;
    if (!keepsHistory(host)) return false;
    const { user, type } = entry;
    const key = `${type}\n${user}`;
    const window: CountingWindow = this.#windows.get(key) ?? {
      user,
      type,
      count: 0,
      cancel: host.clock.after(MINUTE, () => this.#end(key, window)),
    };
    this.#windows.set(key, window);
    return ++window.count <= PER_MINUTE && this.#write(entry);
  }

  close(): void {
    for (const [key, window] of this.#windows) this.#end(key, window);
  }

  #end(key: string, { user, type, count, cancel }: CountingWindow): void {
    cancel();
    this.#windows.delete(key);
    if (count > PER_MINUTE) this.#write({ user, type: "chronicle.skipped", data: { type, count: count - PER_MINUTE } });
  }

  #write(entry: NewEntry): boolean {
    try {
      append(this.#services, entry, "spine");
      return true;
    } catch (error) {
      this.#services.host.log("warn", "An entry could not be written to the chronicle", { error: messageOf(error) });
      return false;
    }
  }
}

/** Notes each failure by its type alone, since a message can quote the arguments. */
export function errorStage(limitedLog: RateLimitedLog): Stage {
  function note({ tool, caller, report, signal }: Call, id: string, thrown: unknown): void {
    const { type, details } = toSpineError(thrown);
    // A wrapper takes over the report of its inner call, which has been through here already.
    const passedOn = report.id !== id;
    const cancelled = signal.aborted && type === "unknown";
    // Consent and policy write entries of their own.
    const audited = details?.approval !== undefined || details?.rule !== undefined;
    if (passedOn || cancelled || audited) return;
    const data = { tool: tool.name, error: type, call: id, session: report.session, attempts: report.attempts };
    limitedLog.add({ user: caller.user, type: "spine.error", data, by: caller });
  }

  return async (call, next) => {
    const { id } = call.report;
    try {
      return await next(call);
    } catch (error) {
      note(call, id, error);
      throw error;
    }
  };
}
