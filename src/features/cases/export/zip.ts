import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { makeZip } from "client-zip";
import type { CallContext } from "../../../core/call.ts";
import { SpineError } from "../../../core/errors.ts";
import { breathe, type Host } from "../../../core/host.ts";
import type { CaseParts } from "../index.ts";
import { countingAll } from "./many-entries.ts";
import { README, VERIFY_SCRIPT } from "./method.ts";
import type { CaseRecord, Exhibit } from "./record.ts";
import { report } from "./report.ts";
import { tables } from "./tables.ts";

const CHUNK_CHARS = 64_000;

type Bytes = AsyncGenerator<Uint8Array>;
type Entry = { name: string; input: Bytes; lastModified: Date; mode: number };

interface Packing {
  parts: CaseParts;
  record: CaseRecord;
  context: CallContext;
  /** Hears of each damage as it is found, and may end the export by throwing. */
  damaged(problem: string): void;
}

async function* encoded(host: Host, texts: Iterable<string>): Bytes {
  let pending = "";
  for (const text of texts) {
    pending += text;
    if (pending.length < CHUNK_CHARS) continue;
    yield Buffer.from(pending);
    pending = "";
    await breathe(host);
  }
  yield Buffer.from(pending);
}

async function* chronicleLines({ parts, record, damaged }: Packing): Bytes {
  const ids = record.entries.map(({ id }) => id);
  for await (const lines of parts.chronicle.extract(record.details.owner, ids, damaged)) {
    for (const line of lines) if ("head" in line) record.head = line.head;
    yield Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  }
}

async function openOriginal(
  { parts, damaged }: Packing,
  exhibit: Exhibit,
): Promise<ReadableStream<Uint8Array> | undefined> {
  try {
    return await parts.evidence.open(exhibit);
  } catch (error) {
    if (!(error instanceof SpineError && ["not_found", "conflict"].includes(error.type))) throw error;
    damaged(`"${exhibit.filename}" (${exhibit.id}) is missing from the store.`);
    return undefined;
  }
}

/** The originals and the chronicle come first, so that the report can say what checking them showed. */
async function* entries(packing: Packing): AsyncGenerator<Entry> {
  const { parts, record, context, damaged } = packing;
  const sums = new Map<string, string>();
  async function* summed(name: string, bytes: AsyncIterable<Uint8Array>): Bytes {
    const hash = createHash("sha256");
    for await (const chunk of bytes) {
      context.signal.throwIfAborted();
      hash.update(chunk);
      yield chunk;
    }
    sums.set(name, hash.digest("hex"));
  }
  const entry = (name: string, bytes: AsyncIterable<Uint8Array>, at = record.exportedAt): Entry => ({
    name,
    input: summed(name, bytes),
    lastModified: new Date(at),
    mode: 0o644,
  });

  const custody = record.entries.filter(({ source }) => source === "spine");
  const recorded = new Set(custody.map(({ entity_id, data }) => `${entity_id} ${data.sha256}`));
  for (const exhibit of record.exhibits.values()) {
    const { id, number, path, filename, sha256, addedAt } = exhibit;
    if (!recorded.has(`${id} ${sha256}`))
      damaged(`The chronicle has no entry for "${filename}" (${id}) with its checksum.`);
    const bytes = await openOriginal(packing, exhibit);
    if (bytes) yield entry(path, bytes, addedAt);
    if (bytes && sums.get(path) !== sha256) damaged(`"${filename}" (${id}) has changed since it came in.`);
    // The checksum from then, so that a damaged file also fails the recipient's check.
    sums.set(path, sha256);
    context.progress?.({ progress: number, total: record.exhibits.size, message: "Packing the originals" });
  }
  yield entry("chronicle.jsonl", chronicleLines(packing));
  const texts: [string, Iterable<string>][] = [
    ["report.html", report(record)],
    ...tables(record),
    ["README.txt", [README]],
    ["verify.mjs", [VERIFY_SCRIPT]],
  ];
  for (const [name, text] of texts) yield entry(name, encoded(parts.host, text));
  yield entry(
    "SHA256SUMS",
    encoded(
      parts.host,
      [...sums].map(([name, sum]) => `${sum}  ${name}\n`),
    ),
  );
}

/** Hands the zip to `save` as a stream. */
export async function withZip<Saved>(
  packing: Packing,
  save: (zip: ReadableStream<Uint8Array>) => Promise<Saved>,
): Promise<Saved> {
  let current: Bytes | undefined;
  let count = 0;
  async function* tracked(): AsyncGenerator<Entry> {
    for await (const entry of entries(packing)) {
      current = entry.input;
      count++;
      yield entry;
    }
  }
  try {
    return await save(makeZip(tracked()).pipeThrough(countingAll(() => count)));
  } finally {
    // A zip that is given up does not close the file that it was reading.
    await current?.return(undefined);
  }
}
