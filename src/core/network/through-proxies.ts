// How Spine's own clients get past a proxy's limits on the size of a request and on the silence before its reply.
import type { SpineError } from "../errors.ts";
import { tooLarge } from "../limits.ts";

/** Just under the 1 MiB that nginx lets through by default. */
export const PART_BYTES = 1_000_000;

export const UPLOAD_BYTES = 2 * 1024 ** 3;
export const uploadTooLarge = (): SpineError => tooLarge("The file", "2 GB", "Split it.");

/** Asks for a reply that starts early if it is slow. */
export const KEEP_ALIVE = { "Spine-Keep-Alive": "on" };
export const SLOW_REPLY_TYPE = "application/vnd.spine.reply+json";

/** What follows the blank lines of a slow reply. */
export interface SlowReply {
  status: number;
  headers: [name: string, value: string][];
  body: string;
}

/** The reply that the hub would have given had it been quick. */
export async function awaitReply(response: Response): Promise<Response> {
  if (response.headers.get("content-type") !== SLOW_REPLY_TYPE) return response;
  const { body, ...init } = (await response.json()) as SlowReply;
  return new Response(body || null, init);
}

interface Uploader<Part> {
  /** Gives the bytes from `start` up to `end`. It is asked for each range once, in order. */
  read(start: number, end: number): Part | Promise<Part>;
  store(query: string, part: Part): Promise<{ id: string }>;
  join(query: string, list: { parts: string[] }): Promise<{ id: string }>;
  remove(id: string): Promise<unknown>;
}

/** Uploads a file of any size, and gives the upload's id. */
export async function uploadFile<Part>(filename: string, bytes: number, uploader: Uploader<Part>): Promise<string> {
  if (bytes > UPLOAD_BYTES) throw uploadTooLarge();
  const query = `?filename=${encodeURIComponent(filename)}`;
  const parts: string[] = [];
  try {
    for (let start = 0; start === 0 || start < bytes; start += PART_BYTES)
      parts.push((await uploader.store(query, await uploader.read(start, start + PART_BYTES))).id);
    return parts.length === 1 ? (parts[0] as string) : (await uploader.join(query, { parts })).id;
  } catch (error) {
    // A part that cannot be removed expires within a day.
    await Promise.allSettled(parts.map((id) => uploader.remove(id)));
    throw error;
  }
}
