import { classifyInboundRequest } from "@modelcontextprotocol/server";
import type { RpcMessage } from "../../../core/mcp.ts";
import { tryParseExact } from "../../../lib/json/exact-json.ts";
import { NetworkClientStore } from "../../../modules/security/index.ts";
import { isRequest, withMarkedIds } from "../../mcp/messages.ts";
import { isPlainCall } from "../../mcp/plain-calls.ts";
import { unreadable } from "../../mcp/protocol-errors.ts";
import { isSameToken, type Requester } from "../callers.ts";
import { EventStream } from "../event-stream.ts";
import type { HttpParts } from "../parts.ts";
import { empty, json } from "../responses.ts";
import { costOf } from "./intake.ts";
import { McpSessions, SESSION_HEADER, unknownSession } from "./sessions.ts";
import { firstState, requesterOf, SocketSetupRecorder, type SocketState } from "./socket-setup-recorder.ts";
import { StatelessRequests } from "./stateless.ts";
import { StreamingMcpConnection, type Wire, type WireListener, type WireParts } from "./wire-connection.ts";

/** The HTTP+SSE transport of 2024-11-05: one GET carries all replies, and says where to POST. */
class SseConnections {
  readonly #connections = new Map<string, StreamingMcpConnection>();

  constructor(private readonly parts: WireParts) {}

  open(requester: Requester): Response {
    const connection = new StreamingMcpConnection(this.parts, requester, {
      send: (text) => stream.send("message", text),
      close: () => stream.close(),
    });
    const closed = (): void => {
      this.#connections.delete(connection.id);
      void connection.close();
    };
    const stream = new EventStream(this.parts.hub.services.host, { closed });
    this.#connections.set(connection.id, connection);
    stream.send("endpoint", `/messages?sessionId=${connection.id}`);
    return stream.response;
  }

  async post(requester: Requester): Promise<Response> {
    const body = await this.parts.accessControl.readMessages(requester);
    const connection = this.#connections.get(new URL(requester.request.url).searchParams.get("sessionId") ?? "");
    if (!connection || !isSameToken(requester, connection.requester.token)) throw unknownSession();
    connection.receive(body, requester.request);
    return empty(202);
  }
}

/** MCP over Streamable HTTP, WebSocket and HTTP+SSE. */
export class McpEndpoints {
  readonly sessions: McpSessions;
  readonly sse: SseConnections;
  readonly #stateless: StatelessRequests;
  readonly #parts: WireParts;

  constructor(parts: HttpParts) {
    const table = new NetworkClientStore(parts.hub.services.host);
    this.#parts = { ...parts, table, named: new Map() };
    this.sessions = new McpSessions(parts, table);
    this.sse = new SseConnections(this.#parts);
    this.#stateless = new StatelessRequests(parts);
  }

  async post(requester: Requester): Promise<Response> {
    const { headers } = requester.request;
    const body = await this.#parts.accessControl.readMessages(requester);
    if (body === undefined) return json(unreadable(body, "body"), 400);
    const protocolVersionHeader = headers.get("mcp-protocol-version") ?? undefined;
    const message = body as RpcMessage;
    // A plain tool call skips the classifier, which tries several schemas.
    const isLegacyCall = (protocolVersionHeader ?? "") < "2026" && isPlainCall(body);
    if (headers.has(SESSION_HEADER) && isLegacyCall) return this.sessions.post(requester, message);
    const mayBeInSession = headers.has(SESSION_HEADER) || message?.method === "initialize";
    if (
      mayBeInSession &&
      classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader, body }).kind === "legacy"
    ) {
      if (message.method === "initialize" && isRequest(message)) return this.sessions.begin(requester, message);
      if (headers.has(SESSION_HEADER)) return this.sessions.post(requester, message);
    }
    // Malformed messages go here too, because the SDK's handler knows the right refusal for each revision.
    return this.#stateless.serve(requester, body);
  }

  socket(requester: Requester): (wire: Wire) => WireListener {
    return (wire) => {
      if (!wire.remember) return this.#serve(requester, wire);
      const state = firstState(requester);
      wire.remember(state);
      return this.resume(state, wire);
    };
  }

  resume(state: SocketState, wire: Wire): WireListener {
    const recorder = new SocketSetupRecorder(state, (changed) => wire.remember?.(changed));
    const send = (text: string): void => (recorder.isRepeat(text) ? undefined : wire.send(text));
    return this.#serve(requesterOf(this.#parts.hub, state), { ...wire, send }, state.opening, (message) =>
      recorder.note(message),
    );
  }

  close(): void {
    this.#stateless.close();
  }

  #serve(
    requester: Requester,
    wire: Wire,
    opening: RpcMessage[] = [],
    note?: (message: RpcMessage) => void,
  ): WireListener {
    const { hub, accessControl } = this.#parts;
    const admit = (message: RpcMessage): void => {
      if (requester.token) hub.tokens.require(requester.token.id);
      accessControl.countRequests(requester, costOf(message));
      note?.(message);
    };
    const connection = new StreamingMcpConnection(this.#parts, requester, wire);
    for (const message of opening) connection.receive(message);
    return {
      message: (text) => connection.receive(withMarkedIds(tryParseExact(text)), undefined, admit),
      closed: () => void connection.close(),
    };
  }
}
