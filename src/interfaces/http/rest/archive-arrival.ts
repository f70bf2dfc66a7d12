import { MINUTE, within } from "../../../core/clock.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Staged } from "../../../features/archive/stage.ts";
import type { Visitor } from "../callers.ts";
import type { HttpParts } from "../parts.ts";

const PATIENCE = 2 * MINUTE;

/** One archive that arrives in many requests, since a host may limit the size of each. */
export class Arrival {
  readonly id = crypto.randomUUID();
  readonly staged: Promise<Staged>;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  #parts = 0;

  constructor({ hub, open }: HttpParts, visitor: Visitor, replace: boolean) {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const reader = readable.getReader();
    async function* bytes(): AsyncGenerator<Uint8Array> {
      for (;;) {
        const next = await within(hub.services.host.clock, PATIENCE, reader.read());
        if (!next) throw new SpineError("timeout", "The rest of the archive did not arrive.");
        if (next.done) return;
        yield next.value;
      }
    }
    this.#writer = writable.getWriter();
    const release = open.hold(visitor, { kind: "stream", isBusy: () => true, end: () => void this.abandon() });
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
