import { SpineError } from "../../../core/errors.ts";
import { statusOf } from "../api/failures.ts";
import { SCAN_FILE } from "../tasks.ts";
import type { Visit } from "../visit.ts";
import type { Scan } from "./scan.ts";

interface ChangedFile {
  blob: string;
  /** Where to find it as it was. Absent for a new file. */
  before?: { path: string; ref: string };
}

async function base64Of({ client, repository }: Visit, file_sha: string): Promise<string> {
  const route = "GET /repos/{owner}/{repo}/git/blobs/{file_sha}";
  return (await client.request(route, { ...repository, file_sha })).data.content;
}

async function earlier(visit: Visit, place: NonNullable<ChangedFile["before"]>): Promise<string> {
  try {
    // Over 1 MB, only this media type is answered, and without the content.
    const { data } = await visit.client.request("GET /repos/{owner}/{repo}/contents/{path}", {
      ...{ ...visit.repository, ...place },
      headers: { accept: "application/vnd.github.object+json" },
    });
    return "sha" in data ? await base64Of(visit, data.sha) : "";
  } catch (error) {
    if (statusOf(error) === 404) return "";
    throw error;
  }
}

/** The secrets that a file with no whole diff has gained. Gives nothing if GitHub will not give the file either. */
export async function scanWhole(visit: Visit, { blob, before }: ChangedFile): Promise<Scan["found"] | undefined> {
  const { offload, signal } = visit;
  try {
    const now = await base64Of(visit, blob);
    const found = await offload(SCAN_FILE, { now, before: "" }, signal);
    if (found.length === 0 || !before) return found;
    return await offload(SCAN_FILE, { now, before: await earlier(visit, before) }, signal);
  } catch (error) {
    const refused = error instanceof SpineError && /^(not_found|denied|too_large|validation)$/.test(error.type);
    if (refused) return undefined;
    throw error;
  }
}
