import { SpineError, toSpineError } from "../../core/errors.ts";
import type { LocalFile, LocalFiles } from "../../core/host/machine.ts";
import { uploadFile } from "../../core/network/through-proxies.ts";
import { resultObject } from "../../core/tool/result.ts";
import { localFiles } from "../../hosts/node/files/local-files.ts";
import { locateHome } from "../../hosts/node/home.ts";
import { SECOND, sleep, systemClock } from "../../lib/clock.ts";
import { isObject } from "../../lib/json/json.ts";
import { shellWord } from "../../lib/wording.ts";
import { ByteReader } from "../../modules/admin/index.ts";
import type { Outcome, TypedCall } from "../hub-client/hub-client.ts";
import { type Remote, runToEnd } from "./calls.ts";
import type { HubRequest } from "./connection.ts";

const MOST_WAITS = 120;

/** Explains why a file on this machine could not be read. */
class UnreadableFileError extends SpineError {}

interface Ingested {
  counts: Record<"added" | "duplicates" | "unread" | "skipped", number>;
  items: unknown[];
  skipped: { filename: string; reason: string }[];
}

/** The path in a call to a tool that would take the same file as an upload. */
export function pathToUpload({ tool, args }: TypedCall): string | undefined {
  const { properties } = tool.inputSchema;
  const takesUploads = !tool.server && isObject(properties) && "upload" in properties;
  const alone = [args.url, args.content, args.upload].every((other) => other === undefined);
  return takesUploads && alone && typeof args.path === "string" && !/^\W*https?:\/\//i.test(args.path)
    ? args.path
    : undefined;
}

/** Waits out rate limits, since uploading a folder takes more requests than a token may make at once. */
async function retryingRateLimits<T>(signal: AbortSignal, request: () => Promise<T>): Promise<T> {
  for (let waits = 0; ; waits++) {
    try {
      return await request();
    } catch (error) {
      if (toSpineError(error).type !== "rate_limit" || waits === MOST_WAITS) throw error;
      await sleep(systemClock, SECOND, signal);
    }
  }
}

async function* contentOf(files: LocalFiles, { path }: LocalFile): AsyncGenerator<Uint8Array> {
  try {
    yield* await files.open(path);
  } catch (error) {
    const { type, message, hint } = toSpineError(error);
    throw new UnreadableFileError(type, message, { hint });
  }
}

function removeUpload({ hub, interruption }: Remote, id: string): Promise<unknown> {
  const path = `/api/uploads/${encodeURIComponent(id)}`;
  return retryingRateLimits(interruption.signal, () => hub.request(path, { method: "DELETE" }));
}

function upload(remote: Remote, files: LocalFiles, file: LocalFile): Promise<string> {
  const { signal } = remote.interruption;
  const post = (path: string, content: HubRequest): Promise<{ id: string }> =>
    retryingRateLimits(signal, () => remote.hub.json(path, { ...content, signal, safe: true }));
  const reader = new ByteReader(contentOf(files, file));
  return uploadFile("file", file.bytes, {
    async read(start, end) {
      const part = await reader.upTo(end - start);
      if (start + part.length === Math.min(end, file.bytes)) return part;
      throw new UnreadableFileError("conflict", `${file.name} changed while it was being sent.`);
    },
    store: (query, body) => post(`/api/uploads${query}`, { body }),
    join: (query, json) => post(`/api/uploads/join${query}`, { json }),
    remove: (id) => removeUpload(remote, id),
  }).finally(() => reader.close());
}

/** Uploads one file. `alone` says that the command sends no other. */
async function sendFile(
  remote: Remote,
  call: TypedCall,
  files: LocalFiles,
  file: LocalFile,
  alone = false,
): Promise<Outcome> {
  const { interruption } = remote;
  const { signal } = interruption;
  const id = await upload(remote, files, file);
  // An upload that is left behind expires within a day.
  const remove = (): Promise<unknown> => removeUpload(remote, id).catch(() => undefined);
  const args = { ...call.args, path: undefined, upload: id, filename: file.name };
  let kept = false;
  const run = async (): Promise<Outcome> => {
    const outcome = await runToEnd(remote, { ...call, args });
    if (outcome.error?.type === "rate_limit") throw outcome.error;
    // An approval is for one call exactly, and the same file sent again would have another id.
    kept = alone && outcome.error?.type === "approval_required";
    if (kept)
      outcome.report.notices.push(
        `Once it is approved, run this again with --upload ${id} --filename ${shellWord(file.name)} in place of --path.`,
      );
    return outcome;
  };
  return interruption.during(() => retryingRateLimits(signal, run).finally(() => kept || remove()), remove);
}

/** Sends a file, or each file of a folder, in place of its path, and gives one result for all. */
export async function runWithUploads(remote: Remote, call: TypedCall, path: string): Promise<Outcome> {
  const { tool, progress } = call;
  const files = localFiles(locateHome());
  const real = await files.resolve(files.absolute(path, process.cwd()) as string);
  if (files.isInHome(real))
    throw new SpineError("denied", "No tool reads Spine's own home.", { hint: "Name a path outside it." });
  const listing = await files.list(real, remote.interruption.signal);
  if (!listing.isFolder) return sendFile(remote, call, files, listing.files[0] as LocalFile, true);
  if (tool.name !== "evidence_ingest")
    throw new SpineError("validation", `${tool.name} takes one file, and ${real} is a folder.`);

  const report: Outcome["report"] = { tool: tool.name, notices: [], recovery: [] };
  const skipped = listing.skipped.map(({ name, reason }) => ({ filename: name, reason }));
  const all: Ingested = { counts: { added: 0, duplicates: 0, unread: 0, skipped: 0 }, items: [], skipped };
  for (const [index, file] of listing.files.entries()) {
    const outcome = await sendFile(remote, { ...call, progress: undefined }, files, file).catch((error): Outcome => {
      remote.interruption.signal.throwIfAborted();
      return { report, error: toSpineError(error) };
    });
    report.notices = [...new Set([...report.notices, ...outcome.report.notices])];
    if (!outcome.error) {
      const { counts, items } = resultObject(outcome.result) as unknown as Ingested;
      for (const kind of ["added", "duplicates", "unread"] as const) all.counts[kind] += counts[kind];
      all.items.push(...items);
    } else if (outcome.error instanceof UnreadableFileError || outcome.error.type === "too_large") {
      skipped.push({ filename: file.name, reason: outcome.error.message });
    } else {
      if (outcome.error.type === "approval_required")
        report.notices.push("Each file is a call of its own, so approve it with --session.");
      if (index > 0) report.notices.push(`It stopped at ${file.name}. Running it again adds nothing twice.`);
      return { report, error: outcome.error };
    }
    progress?.({ progress: index + 1, total: listing.files.length });
  }
  all.counts.skipped = skipped.length;
  return { report, result: { data: { ...all } } };
}
