import { hash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { MB, tooLarge } from "../../../core/limits.ts";
import { isObject, type JsonObject, tryParseJson } from "../../../lib/json/json.ts";
import { readText } from "../files/files.ts";
import { PAGE_BYTES, type Position, type TranscriptPageBuilder } from "./reader.ts";

const CHUNK_BYTES = 2 ** 20;
/** A longer line holds a file or a tool's output, and parsing it would take several times its size in memory. */
const LONGEST_LINE = 32 * 2 ** 20;
const LONGEST_DOCUMENT = 256 * MB;
const CHECKED_BYTES = 4096;
const [NEWLINE, RETURN] = [0x0a, 0x0d];

interface LineCursor<State> {
  offset: number;
  /** A digest of the first and the last bytes before `offset`, which differs once the file has been rewritten. */
  digest: string;
  state: State;
}

function bytesAt(file: number, from: number, to: number): Buffer {
  const buffer = Buffer.allocUnsafe(to - from);
  return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, from));
}

function digestBefore(file: number, offset: number): string {
  const length = Math.min(offset, CHECKED_BYTES);
  const ends = Buffer.concat([bytesAt(file, 0, length), bytesAt(file, offset - length, offset)]);
  return hash("sha256", ends, "base64url").slice(0, 16);
}

interface Line {
  /** Absent when the line is too long. */
  text?: string;
  /** The offset after it. */
  end: number;
  terminated: boolean;
}

const chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);

/** Yields the lines between two offsets. It holds one chunk in memory, and one line if that is longer. */
function* linesOf(file: number, from: number, to: number): Generator<Line> {
  const textAt = (start: number, end: number): string | undefined =>
    end - start > LONGEST_LINE ? undefined : bytesAt(file, start, end).toString();
  let start = from;
  for (let at = from; at < to; ) {
    const bytes = chunk.subarray(0, readSync(file, chunk, 0, Math.min(CHUNK_BYTES, to - at), at));
    if (bytes.length === 0) return;
    // A carriage return ends a line too. JSON's strings cannot hold one.
    for (let end = bytes.indexOf(RETURN); end !== -1; end = bytes.indexOf(RETURN, end + 1)) bytes[end] = NEWLINE;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, end + 1)) {
      const text = start < at ? textAt(start, at + end) : bytes.toString("utf8", start - at, end);
      start = at + end + 1;
      yield { text, end: start, terminated: true };
    }
    at += bytes.length;
  }
  if (start < to) yield { text: textAt(start, to), end: to, terminated: false };
}

/**
 * Reads the next page of a JSON Lines file that grows at its end. A half-written last line is left for later, and a
 * file that was rewritten is read from its start. `state` is kept from page to page, and must hold nothing that was said.
 */
export function readJsonLines<State extends object>(
  path: string,
  cursor: unknown,
  page: TranscriptPageBuilder,
  initial: State,
  onRecord: (record: JsonObject, state: State) => void,
): Position {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const last = cursor as LineCursor<State> | undefined;
    const resumes = last && last.offset <= size && last.digest === digestBefore(file, last.offset);
    const { offset: from, state } = resumes ? last : { offset: 0, state: initial };
    let offset = from;
    for (const { text, end, terminated } of linesOf(file, from, size)) {
      // Trimming also drops a byte order mark.
      const line = text?.trim();
      const record = line ? tryParseJson(line) : undefined;
      if (!terminated && !isObject(record)) break;
      offset = end;
      if (line === "") continue;
      page.records++;
      if (isObject(record)) onRecord(record, state);
      else page.unknown(line === undefined ? "too-long" : "not-json");
      if (offset - from >= PAGE_BYTES) break;
    }
    page.bytes += offset - from;
    const next: LineCursor<State> = { offset, digest: digestBefore(file, offset), state };
    return { cursor: next, more: offset - from >= PAGE_BYTES && offset < size, first: from === 0 };
  } finally {
    closeSync(file);
  }
}

/** Reads a file that is one JSON object, and that its client writes anew at each change. */
export function readJsonDocument(
  path: string,
  page: TranscriptPageBuilder,
  onDocument: (document: JsonObject) => void,
): Position {
  if (statSync(path).size > LONGEST_DOCUMENT)
    throw tooLarge("A chat that is one JSON object", `${LONGEST_DOCUMENT / MB} MB`, "Export a part of it.");
  const document: unknown = JSON.parse(readText(path) ?? "");
  page.records++;
  if (isObject(document)) onDocument(document);
  else page.unknown("not-an-object");
  return { more: false, first: true };
}
