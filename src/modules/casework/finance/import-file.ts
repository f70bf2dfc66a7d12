import { Buffer } from "node:buffer";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { overCapacity } from "../../../core/limits.ts";
import { readBody } from "../../../core/network/network-failure.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import type { SourceArguments } from "../../../core/tool/source-arguments.ts";
import { sha256 } from "../../../lib/ids.ts";
import type { SourceFile } from "../sources/source-file.ts";
import { readStatements } from "../tasks.ts";
import { withAnswers } from "./ask.ts";
import { type Delivery, record } from "./ledger/record.ts";
import type { ImportOptions } from "./options.ts";
import type { FinanceParts } from "./parts.ts";
import type { ReadOutput } from "./read/index.ts";
import type { Imported } from "./schemas.ts";
import { ImportRefusal } from "./statement.ts";

/** Returns the options with which this file was last read, so that an answer or a correction need be given only once. */
function earlierOptions({ db }: Host, user: string, hash: string, given: ImportOptions): ImportOptions {
  const sql = "SELECT options FROM finance_statements WHERE user = ? AND file = ? AND done ORDER BY n DESC";
  const earlier: ImportOptions = JSON.parse(db.get<{ options: string }>(sql, user, hash)?.options ?? "{}");
  // These options answer one question between them.
  const direction = ["amount_column", "debit_column", "credit_column", "out_marks", "positive_is"] as const;
  if (direction.some((option) => option !== "positive_is" && given[option] !== undefined))
    for (const option of direction) delete earlier[option];
  return earlier;
}

export function readBytes(host: Host, file: Pick<SourceFile, "name" | "bytes" | "open">): Promise<Uint8Array> {
  const limit = host.capacity.textBytes;
  const refusal = (): SpineError =>
    overCapacity(host.capacity, file.name, `${limit / 1024 / 1024} MB`, "Download a shorter period.");
  if ((file.bytes ?? 0) > limit) throw refusal();
  return file.open().then((stream) => readBody(new Response(stream), limit, refusal));
}

export function readingOf(
  host: Host,
  bytes: Uint8Array,
  options: ImportOptions,
  signal: AbortSignal,
): Promise<ReadOutput> {
  return host.offload(readStatements, { bytes, options, mostBytes: host.capacity.parsedBytes }, signal);
}

/** Returns a function that imports these bytes, and throws an `ImportRefusal` if it needs other options. */
export function importerOf(
  parts: FinanceParts,
  bytes: Uint8Array,
  delivery: Pick<Delivery, "source" | "into" | "keep">,
  context: CallContext,
): (given: ImportOptions) => Promise<Imported> {
  const { host } = parts;
  const digest = sha256(bytes);
  return async ({ account, case_id: _, password, ...given }) => {
    const hash = given.sheet === undefined ? digest : `${digest} ${given.sheet}`;
    const stated = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
    const options = { ...earlierOptions(host, context.caller.user, hash, given), ...stated };
    const reading = await readingOf(host, bytes, { ...options, password }, context.signal);
    if ("refused" in reading) throw new ImportRefusal(reading.refused, reading.question);
    return record(parts, { ...delivery, reading, account, file: { hash, options: JSON.stringify(options) } }, context);
  };
}

export async function importFile(
  parts: FinanceParts,
  file: SourceFile,
  given: ImportOptions,
  context: CallContext,
): Promise<Imported> {
  const { host, cases, evidence } = parts;
  const into = given.case_id === undefined ? undefined : cases.require(context.caller, given.case_id, "write");
  const bytes = await readBytes(host, file);
  // The evidence must be the very bytes that were read, even if the file has changed since.
  const asRead: SourceFile = { ...file, open: async () => new Blob([new Uint8Array(bytes)]).stream() };
  const keep =
    into &&
    (async (): Promise<string | undefined> => (await evidence.add(into, asRead, context, given.password))[0]?.id);

  return withAnswers(file.name, given, context, importerOf(parts, bytes, { source: file.name, into, keep }, context));
}

/** Tells base64 from plain text. No statement is made of base64's characters alone. */
function isBase64(content: string): boolean {
  return !/[^\w+/=\r\n-]/.test(content.trim());
}

export async function importSource(
  parts: FinanceParts,
  { content, ...source }: SourceArguments,
  options: ImportOptions,
  context: CallContext,
): Promise<Imported> {
  const inline = content !== undefined && {
    content: Buffer.from(content, isBase64(content) ? "base64" : "utf8").toString("base64"),
    filename: source.filename ?? "statement",
  };
  const { isFolder, files } = await parts.sources.list({ ...source, ...inline }, context);
  if (!isFolder && files[0]) return importFile(parts, files[0], options, context);
  throw new SpineError("validation", "The path is a folder, not a statement.", {
    hint: "Name one file, or import the whole folder with sync_trigger.",
  });
}
