import type { RpcMessage } from "../../../core/mcp.ts";
import type { Hub } from "../../../hub.ts";
import { tryParseJson } from "../../../lib/json/json.ts";
import { ClientSetup } from "../../mcp/client-setup.ts";
import { cancelledBy, isRequest } from "../../mcp/messages.ts";
import type { Requester } from "../callers.ts";

const KEPT_HEADERS = ["spine-project", "spine-session", "spine-connection", "spine-time-zone"];
const LISTEN = "subscriptions/listen";
const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

/** All that a later hub needs to go on serving a socket. It holds no secret. */
export interface SocketState {
  token: Requester["token"];
  origin: string;
  headers: Record<string, string>;
  opening: RpcMessage[];
}

/** The connection gets a name, which keeps it in its Spine session. */
export function firstState({ token, request }: Requester): SocketState {
  const given = Object.fromEntries(
    [...request.headers].filter(([name, value]) => value && KEPT_HEADERS.includes(name)),
  );
  const headers = { "spine-connection": crypto.randomUUID(), ...given };
  // What a user's groups have is looked up, and cannot be stored.
  const stored = token && { ...token, granted: undefined };
  return { token: stored, origin: new URL(request.url).origin, headers, opening: [] };
}

export function requesterOf({ tokens }: Hub, { token, origin, headers }: SocketState): Requester {
  return { token: token && tokens.withGroups(token), request: new Request(origin, { headers }) };
}

/** Follows how a client sets up a socket that may outlast the hub, and hides the replies when that is replayed. */
export class SocketSetupRecorder {
  readonly #setup = new ClientSetup();
  readonly #listens = new Map<unknown, RpcMessage>();
  /** The replay still expects a reply for each of these ids, and an acknowledgement for each stream of changes. */
  readonly #expectedReplies: unknown[];

  constructor(
    private readonly state: SocketState,
    private readonly save: (state: SocketState) => void,
  ) {
    for (const message of state.opening) this.#changedBy(message);
    this.#expectedReplies = state.opening
      .filter(isRequest)
      .map(({ id, method }) => (method === LISTEN ? ACKNOWLEDGED : id));
  }

  note(message: RpcMessage): void {
    if (!this.#changedBy(message)) return;
    this.save({ ...this.state, opening: [...this.#setup.messages(), ...this.#listens.values()] });
  }

  /** Whether the text answers a replayed request, in which case the client has already had it. */
  isRepeat(text: string): boolean {
    if (this.#expectedReplies.length === 0) return false;
    const { id, method } = tryParseJson(text) as RpcMessage;
    const index = this.#expectedReplies.indexOf(method ?? id);
    return index >= 0 && this.#expectedReplies.splice(index, 1).length > 0;
  }

  #changedBy(message: RpcMessage): boolean {
    if (message.method !== LISTEN) return this.#setup.note(message) || this.#listens.delete(cancelledBy(message));
    this.#listens.set(message.id ?? null, message);
    return true;
  }
}
