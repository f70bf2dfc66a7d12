import * as z from "zod";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { encode } from "../../../features/archive/records.ts";
import { readJson } from "../body.ts";
import type { Visitor } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { empty, json } from "../responses.ts";
import { Arrival } from "./archive-arrival.ts";

const renaming = z.object({ projects: z.array(z.tuple([z.string(), z.string()])) }).default({ projects: [] });

/** Even under `--no-auth`: an archive holds every user's data. */
function requireOwner({ token }: Visitor): void {
  if (token?.user === OWNER && token.access === "admin" && !token.tools) return;
  throw new SpineError("denied", "Only the owner's admin token, for all tools, may export or restore a hub.", {
    hint: "`spine token create NAME --scope admin` makes one.",
  });
}

const flag = ({ request }: Visitor, name: string): boolean => new URL(request.url).searchParams.get(name) === "true";

async function sendArchive({ hub, open }: HttpParts, visitor: Visitor): Promise<Response> {
  const records = hub.archive.export(flag(visitor, "secrets"));
  // Whatever keeps it from starting is then an ordinary error reply.
  const first = await records.next();
  const stop = async (): Promise<void> => {
    release();
    await records.return(undefined);
  };
  const release = open.hold(visitor, { kind: "stream", isBusy: () => true, end: () => void stop() });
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

/** `/api/export` and `/api/restores`, for `spine export` and `spine restore`. */
export class ArchiveEndpoints {
  #arrival: Arrival | undefined;

  constructor(private readonly parts: HttpParts) {}

  export(visitor: Visitor): Promise<Response> {
    requireOwner(visitor);
    return sendArchive(this.parts, visitor);
  }

  async begin(visitor: Visitor): Promise<Response> {
    requireOwner(visitor);
    this.#alone();
    // Its sender has most likely been killed.
    await this.#take()?.abandon();
    this.#arrival = new Arrival(this.parts, visitor, flag(visitor, "replace"));
    return json({ id: this.#arrival.id }, 201);
  }

  /** PUT adds a part, POST puts the whole in place, and DELETE gives it up. */
  async carryOn(visitor: Visitor, id: string): Promise<Response> {
    requireOwner(visitor);
    const arrival = this.#arrival;
    if (arrival?.id !== id) {
      throw new SpineError("not_found", "The hub has been restarted, or another restore begun, since this one began.", {
        hint: "Restore again.",
      });
    }
    const { request } = visitor;
    if (request.method === "PUT") return arrival.add(request).then(() => empty(204));
    const renames = renaming.safeParse(await readJson(request, this.parts.hub.services.host.capacity)).data?.projects;
    if (!renames) throw new SpineError("validation", 'The body is {"projects": [["OLD", "NEW"]]}, or empty.');
    this.#take();
    if (request.method === "DELETE") return arrival.abandon().then(() => empty(204));
    const staged = await arrival.finish();
    try {
      return json(await this.#alone()((hub) => hub.archive.install(staged, renames)));
    } catch (error) {
      await staged.discard();
      throw error;
    }
  }

  #take(): Arrival | undefined {
    const arrival = this.#arrival;
    this.#arrival = undefined;
    return arrival;
  }

  #alone(): NonNullable<HttpParts["alone"]> {
    if (this.parts.alone) return this.parts.alone;
    throw new SpineError("not_configured", "This address serves only the dashboard, and takes no restore.", {
      hint: "Run `spine restore FILE` on the hub's own machine, without SPINE_URL.",
    });
  }
}
