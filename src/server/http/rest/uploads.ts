import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { deleteUpload, findUpload, joinUploads, openUpload, storeUpload, type Upload } from "../../../db/uploads.ts";
import { isoTime } from "../../../lib/clock.ts";
import { readJson } from "../body.ts";
import { type Requester, restCaller } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { download, empty, json } from "../responses.ts";

const HOW = "Send the file itself as the body: curl -T FILE '.../api/uploads?filename=NAME'.";
const MOST_PARTS = 10_000;

function shown({ expiresAt, ...upload }: Upload): object {
  return { ...upload, expires_at: isoTime(expiresAt) };
}

const created = (upload: Upload): Response => json(shown(upload), 201, { Location: `/api/uploads/${upload.id}` });

function writer(requester: Requester): string {
  const { user, access } = restCaller(requester);
  if (access === "read") throw new SpineError("denied", "This token may only read.");
  return user;
}

/** The last part of a path, since some browsers and scripts send the whole of one. */
function filenameOf(request: Request): string {
  const name = new URL(request.url).searchParams.get("filename")?.split(/[/\\]/).at(-1)?.trim() ?? "";
  if (/^(?!\.\.?$)\P{Cc}{1,255}$/u.test(name)) return name;
  throw new SpineError("validation", "An upload needs a filename of 1 to 255 characters.", { hint: HOW });
}

export async function receiveUpload({ hub, open }: HttpParts, requester: Requester): Promise<Response> {
  const user = writer(requester);
  const { headers, body } = requester.request;
  // Stored as it is, a form would be a damaged copy of the file inside it.
  if (/^multipart\/form-data/i.test(headers.get("content-type") ?? ""))
    throw new SpineError("validation", "An upload is not a form.", { hint: HOW });
  const length = headers.get("content-length");
  const file = {
    filename: filenameOf(requester.request),
    bytes: length === null ? undefined : Number(length),
    body: body ?? new Blob([]).stream(),
  };
  const upload = await open.during(requester, (signal) => storeUpload(hub.services.host, user, file, signal));
  return created(upload);
}

const partList = z.object({ parts: z.array(z.string()).min(1).max(MOST_PARTS) });

export async function joinParts({ hub, open }: HttpParts, requester: Requester): Promise<Response> {
  const { host } = hub.services;
  const [user, filename] = [writer(requester), filenameOf(requester.request)];
  const parts = partList.safeParse(await readJson(requester.request, host.capacity)).data?.parts;
  if (!parts) throw new SpineError("validation", `The body is {"parts": [ID, ID]}, with 1 to ${MOST_PARTS} uploads.`);
  return created(await open.during(requester, (signal) => joinUploads(host, user, { filename, parts }, signal)));
}

export function showUpload({ hub }: HttpParts, requester: Requester, id: string): Response {
  return json(shown(findUpload(hub.services.host, restCaller(requester).user, id)));
}

export async function removeUpload({ hub }: HttpParts, requester: Requester, id: string): Promise<Response> {
  await deleteUpload(hub.services.host, writer(requester), id);
  return empty(204);
}

export async function sendUpload({ hub }: HttpParts, requester: Requester, id: string): Promise<Response> {
  const { filename, bytes, body } = await openUpload(hub.services.host, restCaller(requester).user, id);
  return download(filename, bytes, body);
}
