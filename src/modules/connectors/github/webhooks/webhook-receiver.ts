import { Buffer } from "node:buffer";
import { createHmac, timingSafeEqual } from "node:crypto";
import { OWNER } from "../../../../core/caller.ts";
import { SpineError } from "../../../../core/errors.ts";
import { type Capacity, MB, tooLarge } from "../../../../core/limits.ts";
import { groupCommit } from "../../../../db/slices.ts";
import { limitBytes } from "../../../../lib/streams.ts";
import { applyChange } from "../installations.ts";
import { expanded, type GithubParts } from "../parts.ts";
import { DIGEST_PAYLOAD } from "../tasks.ts";
import { type Digest, digest } from "./digest.ts";
import { triggersOn, WebhookQueue } from "./webhook-queue.ts";

const LARGEST_PAYLOAD = 25 * MB;
export const USUAL_PAYLOAD = MB;

function badSignature(): SpineError {
  return new SpineError("auth", "The X-Hub-Signature-256 header is missing, or does not fit the body.", {
    hint: "The App's webhook secret must equal github.webhookSecret, and a proxy must pass the body on unchanged.",
  });
}

export function signatureOf(request: Request): Buffer {
  const hex = /^sha256=([\da-f]{64})$/i.exec(request.headers.get("x-hub-signature-256") ?? "")?.[1];
  if (!hex) throw badSignature();
  return Buffer.from(hex, "hex");
}

export class WebhookVerifier {
  readonly #limit: number;
  /** Counts unverified bytes. Anyone can send a body, so large ones are refused while twice the limit is held. */
  #held = 0;

  constructor({ messageBytes }: Capacity) {
    this.#limit = Math.min(LARGEST_PAYLOAD, messageBytes);
  }

  /** Returns the body's bytes as they were sent, once the signature has been checked. */
  async read(request: Request, signature: Buffer, secret: string): Promise<Uint8Array> {
    const declared = Number(request.headers.get("content-length") ?? Number.NaN);
    const refusal = (): SpineError => tooLarge("The payload", `${this.#limit / MB} MB`);
    if (declared > this.#limit) throw refusal();
    const hmac = createHmac("sha256", secret);
    const chunks: Uint8Array[] = [];
    let size = 0;
    // Reading through a stream is far slower.
    const source =
      declared <= USUAL_PAYLOAD
        ? [new Uint8Array(await request.arrayBuffer())]
        : (request.body?.values({ preventCancel: true }) ?? []);
    try {
      for await (const chunk of limitBytes(source, this.#limit, refusal)) {
        size += chunk.length;
        this.#held += chunk.length;
        if (size > USUAL_PAYLOAD && this.#held > 2 * this.#limit)
          throw new SpineError("unavailable", "Too many large payloads are arriving at once.", {
            hint: "Redeliver it.",
          });
        hmac.update(chunk);
        chunks.push(chunk);
      }
    } finally {
      this.#held -= size;
    }
    if (!timingSafeEqual(hmac.digest(), signature)) throw badSignature();
    return Buffer.concat(chunks);
  }
}

interface Receipt {
  delivery: string;
  event: string;
  /** It had been received before, and nothing is done about it now. */
  duplicate: boolean;
}

function header(request: Request, name: string): string {
  const value = request.headers.get(name) ?? "";
  if (/^[\w.:-]{1,100}$/.test(value)) return value;
  throw new SpineError("validation", `The ${name} header is missing or malformed.`, {
    hint: "GitHub sends it with every delivery, and a proxy must pass it on.",
  });
}

/** Receives webhooks. Each is committed before its reply, with its event and its entry in the chronicle. */
export class WebhookReceiver {
  readonly queue: WebhookQueue;
  readonly #verifier: WebhookVerifier;
  readonly #commit: (write: () => void) => Promise<void>;

  constructor(private readonly parts: GithubParts) {
    this.queue = new WebhookQueue(parts);
    this.#verifier = new WebhookVerifier(parts.host.capacity);
    this.#commit = groupCommit(parts.host, (writes) => {
      for (const write of writes) write();
    });
  }

  async receive(request: Request): Promise<Receipt> {
    const signature = signatureOf(request);
    const body = await this.#verifier.read(request, signature, await this.#secret());
    const delivery = header(request, "X-GitHub-Delivery");
    const payload = { event: header(request, "X-GitHub-Event"), body };
    const found =
      body.length > USUAL_PAYLOAD
        ? await this.parts.host.offload(DIGEST_PAYLOAD, payload, request.signal)
        : digest(payload);
    if (!found) {
      throw new SpineError("validation", "The payload is not a JSON object.", {
        hint: "Send JSON, or a form with JSON in its `payload` field.",
      });
    }
    let earlier: string | undefined;
    await this.#commit(() => {
      earlier = this.#store(delivery, found);
    });
    this.queue.wake();
    const retried = earlier && ((await this.queue.retryRuns(delivery, found.type)) || earlier === "failed");
    return { delivery, event: found.type, duplicate: retried === false };
  }

  /** The sender is not known yet, so the reason for having no secret goes only to the log. */
  async #secret(): Promise<string> {
    const { host, redactor } = this.parts;
    const written = host.config.current().config.github?.webhookSecret ?? "";
    const secret = await expanded(this.parts, written).catch((error: Error) =>
      host.log("error", "github.webhookSecret could not be read", { error: error.message }),
    );
    if (!secret) {
      throw new SpineError("not_configured", "This hub has no usable webhook secret.", {
        hint: "Set github.webhookSecret in its config.json, as docs/reference/github.md shows.",
      });
    }
    redactor.learn(secret);
    return secret;
  }

  /** Stores a delivery, or returns the state of a known one. A failed one is queued again, but not announced again. */
  #store(id: string, { type, data: fields, change }: Digest): string | undefined {
    const { host, events, chronicle, redactor } = this.parts;
    const { db } = host;
    const now = host.clock.now();
    const known = db.get<{ state: string }>("SELECT state FROM github_deliveries WHERE id = ?", id);
    if (known) {
      const sql = "UPDATE github_deliveries SET state = 'queued', due_at = ?, problem = NULL WHERE id = ?";
      if (known.state === "failed") db.run(sql, now, id);
      return known.state;
    }
    const data = redactor.known({ delivery: id, ...fields });
    const state = triggersOn(host, type).length > 0 ? "queued" : "done";
    db.run(
      "INSERT INTO github_deliveries VALUES (?, ?, ?, ?, ?, ?, NULL)",
      id,
      type,
      now,
      JSON.stringify(data),
      state,
      now,
    );
    if (change) applyChange(db, change);
    chronicle.append({ user: OWNER, type, entity: typeof fields.repo === "string" ? fields.repo : undefined, data });
    events.publish(type, data, OWNER);
    return undefined;
  }
}
