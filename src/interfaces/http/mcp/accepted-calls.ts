import type { JsonObject } from "../../../core/json.ts";
import { envelopeText, isFirstCall } from "../../mcp/direct-call.ts";
import { type ClientFacts, envelopeFacts } from "../../mcp/requests.ts";

/** With its envelope and its tool's name, these are all that the SDK judges a 2026 call by. */
const JUDGED_HEADERS = ["content-type", "accept", "mcp-protocol-version", "mcp-method", "mcp-name"];
const MOST_KINDS = 1000;
const MOST_CHARACTERS = 4000;

/** Text that is the same for all tool calls which the SDK would judge alike. */
export function kindOf(body: unknown, { headers }: Request): string | undefined {
  if (!isFirstCall(body) || typeof body.params.name !== "string") return undefined;
  const judged = [body.params.name, ...JUDGED_HEADERS.map((name) => headers.get(name))];
  const kind = JSON.stringify(judged) + envelopeText(body.params._meta);
  return kind.length <= MOST_CHARACTERS ? kind : undefined;
}

/** The kinds of 2026 call that the SDK has found in order, so that its rules need not be written again here. */
export class AcceptedCalls {
  readonly #facts = new Map<string | undefined, ClientFacts>();

  add(kind: string | undefined, envelope: JsonObject): void {
    if (this.#facts.size >= MOST_KINDS) this.#facts.clear();
    if (kind !== undefined) this.#facts.set(kind, envelopeFacts(envelope));
  }

  factsOf(kind: string | undefined): ClientFacts | undefined {
    return this.#facts.get(kind);
  }
}
