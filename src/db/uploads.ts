import { SpineError } from "../core/errors.ts";
import type { Job } from "../core/feature.ts";
import type { Host } from "../core/host/host.ts";
import { tooLarge } from "../core/limits.ts";
import { UPLOAD_BYTES, uploadTooLarge } from "../core/network/through-proxies.ts";
import { DAY, MINUTE } from "../lib/clock.ts";
import { newId } from "../lib/ids.ts";
import { clip } from "../lib/json/json.ts";
import { StreamDigest } from "../lib/stream-digest.ts";
import { expiredBefore } from "./retention.ts";

const GB = 1024 ** 3;
const USER_BYTES = 20 * GB;
const KEPT_FOR = DAY;

/** A file that came over the network and waits for a tool, or that a tool made and waits to be downloaded. */
export interface Upload {
  id: string;
  filename: string;
  bytes: number;
  sha256: string;
  expiresAt: number;
}

export interface IncomingFile {
  filename: string;
  /** Absent when the sender did not say. */
  bytes?: number;
  /** Roughly the size of a file that Spine itself is making. Only the user's quota limits such a file. */
  about?: number;
  body: ReadableStream<Uint8Array>;
}

const blobKey = (id: string): string => `uploads/${id}`;

/** The row comes first, so that it counts against the user's quota and expires even if this process is killed. */
function reserve({ db, clock }: Host, user: string, file: IncomingFile): string {
  const { filename, about, bytes = about ?? UPLOAD_BYTES } = file;
  if (about === undefined && bytes > UPLOAD_BYTES) throw uploadTooLarge();
  return db.transaction(() => {
    const now = clock.now();
    const sql = "SELECT total(bytes) AS bytes FROM uploads WHERE user = ? AND expires_at > ?";
    if ((db.get<{ bytes: number }>(sql, user, now)?.bytes ?? 0) + bytes > USER_BYTES) {
      throw tooLarge("The size of this user's uploads", `${USER_BYTES / GB} GB`, "Delete some, or let them expire.");
    }
    const id = newId("upl", now);
    db.run("INSERT INTO uploads VALUES (?, ?, ?, ?, NULL, ?)", id, user, filename, bytes, now + KEPT_FOR);
    return id;
  });
}

export async function storeUpload(host: Host, user: string, file: IncomingFile, signal: AbortSignal): Promise<Upload> {
  const id = reserve(host, user, file);
  const measure = new StreamDigest((_chunk, bytes) => {
    if (file.about === undefined && bytes > UPLOAD_BYTES) throw uploadTooLarge();
  });
  try {
    await host.blobs.putStream(blobKey(id), file.body.pipeThrough(measure.stream, { signal }));
    const { bytes } = measure;
    if (bytes !== (file.bytes ?? bytes)) throw new SpineError("validation", "The file was cut short.");
    host.db.run("UPDATE uploads SET bytes = ?, sha256 = ? WHERE id = ?", bytes, measure.sha256(), id);
    return findUpload(host, user, id);
  } catch (error) {
    await removeUpload(host, id);
    throw error;
  }
}

function noSuchUpload(id: string): SpineError {
  return new SpineError("not_found", `There is no upload ${clip(id, 60)}.`, { hint: "Uploads are kept for a day." });
}

export function findUpload({ db, clock }: Host, user: string, id: string): Upload {
  const upload = db.get<Upload>(
    `SELECT id, filename, bytes, sha256, expires_at AS expiresAt FROM uploads
      WHERE id = ? AND user = ? AND sha256 IS NOT NULL AND expires_at > ?`,
    ...[id, user, clock.now()],
  );
  if (!upload) throw noSuchUpload(id);
  return upload;
}

/** For a tool that was given an upload's id. */
export async function openUpload(host: Host, user: string, id: string): Promise<Upload & IncomingFile> {
  const upload = findUpload(host, user, id);
  const body = await host.blobs.getStream(blobKey(id));
  if (!body) throw noSuchUpload(id);
  return { ...upload, body };
}

/** Makes one upload of several, in their order, and removes those. */
export async function joinUploads(
  host: Host,
  user: string,
  { filename, parts }: { filename: string; parts: string[] },
  signal: AbortSignal,
): Promise<Upload> {
  const bytes = parts.reduce((sum, id) => sum + findUpload(host, user, id).bytes, 0);
  async function* joined(): AsyncGenerator<Uint8Array> {
    for (const id of parts) yield* (await openUpload(host, user, id)).body;
  }
  const upload = await storeUpload(host, user, { filename, bytes, body: ReadableStream.from(joined()) }, signal);
  for (const id of parts) await removeUpload(host, id);
  return upload;
}

export function deleteUpload(host: Host, user: string, id: string): Promise<void> {
  return removeUpload(host, findUpload(host, user, id).id);
}

export async function removeUpload({ db, blobs }: Host, id: string): Promise<void> {
  await blobs.delete(blobKey(id));
  db.run("DELETE FROM uploads WHERE id = ?", id);
}

export function uploadExpiry(host: Host): Job {
  return {
    name: "expire-uploads",
    everyMs: 10 * MINUTE,
    async run(_lock, signal) {
      const expired = host.db.all<{ id: string }>(
        "SELECT id FROM uploads WHERE expires_at <= ?",
        expiredBefore(host, 0),
      );
      for (const { id } of expired) if (!signal.aborted) await removeUpload(host, id);
    },
  };
}
