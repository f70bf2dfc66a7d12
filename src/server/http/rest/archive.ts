import * as z from "zod";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { MINUTE, within } from "../../../lib/clock.ts";
import { encode, type Staged } from "../../../modules/admin/index.ts";
import { readJson } from "../body.ts";
import type { Requester } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { empty, json } from "../responses.ts";

const PART_TIMEOUT = 2 * MINUTE;

/** One archive that arrives in many requests, since a host may limit the size of each. */
class ArchiveUpload {
  readonly id = crypto.randomUUID();
  readonly staged: Promise<Staged>;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #parts = 0;

  constructor({ hub, open }: HttpParts, requester: Requester, replace: boolean) {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const reader = readable.getReader();
    async function* bytes(): AsyncGenerator<Uint8Array> {
      for (;;) {
        const next = await within(hub.services.host.clock, PART_TIMEOUT, reader.read());
        if (!next) throw new SpineError("timeout", "The rest of the archive did not arrive.");
        if (next.done) return;
        yield next.value;
      }
    }
    this.#writer = writable.getWriter();
    const release = open.hold(requester, { kind: "stream", isBusy: () => true, end: () => void this.abandon() });
    this.staged = hub.archive.stage(bytes(), replace).finally(release);
    this.staged.catch((error: unknown) => reader.cancel(error)).catch(() => undefined);
  }

  async add(request: Request): Promise<void> {
    if (new URL(request.url).searchParams.get("part") !== String(this.#parts++))
      throw new SpineError("conflict", "A part of the archive came twice or out of turn.", { hint: "Restore again." });
    let failed = false;
    // The rest is read even after a failure, since many clients read no reply until they have sent everything.
    for await (const chunk of request.body ?? []) failed ||= await this.#writer.write(chunk).then(Boolean, () => true);
    if (failed) await this.staged;
  }

  /** Without its last record, the archive is refused. */
  finish(): Promise<Staged> {
    this.#writer.close().catch(() => undefined);
    return this.staged;
  }

  async abandon(): Promise<void> {
    await this.finish().then(
      (staged) => staged.discard(),
      () => undefined,
    );
  }
}

const renaming = z.object({ projects: z.array(z.tuple([z.string(), z.string()])) }).default({ projects: [] });

/** A token is required even under `--no-auth`, because an archive holds every user's data. */
function requireOwner({ token }: Requester): void {
  if (token?.user === OWNER && token.access === "admin" && !token.tools) return;
  throw new SpineError("denied", "Only the owner's admin token, for all tools, may export or restore a hub.", {
    hint: "`spine token create NAME --scope admin` makes one.",
  });
}

const flag = ({ request }: Requester, name: string): boolean => new URL(request.url).searchParams.get(name) === "true";

async function sendArchive({ hub, open }: HttpParts, requester: Requester): Promise<Response> {
  const records = hub.archive.export(flag(requester, "secrets"), { overNetwork: true });
  // Reading the first record now turns a failure to start into an ordinary error reply.
  const first = await records.next();
  const stop = async (): Promise<void> => {
    release();
    await records.return(undefined);
  };
  const release = open.hold(requester, { kind: "stream", isBusy: () => true, end: () => void stop() });
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(encode(first.value)),
    async pull(controller) {
      const { done, value } = await records.next().catch(async (error: unknown) => {
        await stop();
        throw error;
      });
      if (!done) return controller.enqueue(encode(value));
      release();
      controller.close();
    },
    cancel: stop,
  });
  return new Response(body, { headers: { "Content-Type": "application/octet-stream", "Cache-Control": "no-store" } });
}

/** `/api/export` and `/api/restores`, for `spine backup` and `spine restore`. */
export class ArchiveEndpoints {
  #upload: ArchiveUpload | undefined;

  constructor(private readonly parts: HttpParts) {}

  export(requester: Requester): Promise<Response> {
    requireOwner(requester);
    return sendArchive(this.parts, requester);
  }

  async begin(requester: Requester): Promise<Response> {
    requireOwner(requester);
    this.#alone();
    // An earlier upload is dropped, since its sender has most likely been killed.
    await this.#take()?.abandon();
    this.#upload = new ArchiveUpload(this.parts, requester, flag(requester, "replace"));
    return json({ id: this.#upload.id }, 201);
  }

  /** PUT adds a part, POST puts the whole in place, and DELETE gives it up. */
  async continue(requester: Requester, id: string): Promise<Response> {
    requireOwner(requester);
    const upload = this.#upload;
    if (upload?.id !== id) {
      throw new SpineError("not_found", "The hub has been restarted, or another restore begun, since this one began.", {
        hint: "Restore again.",
      });
    }
    const { request } = requester;
    if (request.method === "PUT") return upload.add(request).then(() => empty(204));
    const renames = renaming.safeParse(await readJson(request, this.parts.hub.services.host.capacity)).data?.projects;
    if (!renames) throw new SpineError("validation", 'The body is {"projects": [["OLD", "NEW"]]}, or empty.');
    this.#take();
    if (request.method === "DELETE") return upload.abandon().then(() => empty(204));
    const staged = await upload.finish();
    try {
      return json(await this.#alone()((hub) => hub.archive.install(staged, renames)));
    } catch (error) {
      await staged.discard();
      throw error;
    }
  }

  #take(): ArchiveUpload | undefined {
    const upload = this.#upload;
    this.#upload = undefined;
    return upload;
  }

  #alone(): NonNullable<HttpParts["alone"]> {
    if (this.parts.alone) return this.parts.alone;
    throw new SpineError("not_configured", "This address serves only the dashboard, and takes no restore.", {
      hint: "Run `spine restore FILE` on the hub's own machine, without SPINE_URL.",
    });
  }
}
