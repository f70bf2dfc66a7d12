import type { SpineError } from "../../../core/errors.ts";
import type { RpcMessage } from "../../../core/mcp.ts";
import { refusalOf } from "../../mcp/refusals.ts";
import type { Visitor } from "../callers.ts";
import type { HttpParts } from "../parts.ts";
import { json } from "../responses.ts";
import { Reply } from "./reply.ts";

interface OpenRequest {
  reply: Reply;
  stop(): void;
  /** Answers with an error, and stops. */
  end(reason: SpineError): void;
}

/** Holds a request that has no session open until it is stopped, or its token or the hub ends. `stopped` hears of each. */
export function openRequest(
  { hub, open }: HttpParts,
  visitor: Visitor,
  message: RpcMessage,
  stopped: () => void,
): OpenRequest {
  const listening = message.method === "subscriptions/listen";
  const end = (reason: SpineError): void => {
    const refusal = refusalOf(message, reason);
    reply.finish(listening ? [] : [refusal], () => json(refusal));
    stop();
  };
  const release = open.hold(visitor, { kind: listening ? "stream" : "request", isBusy: () => !listening, end });
  const stop = (): void => {
    release();
    stopped();
  };
  const reply = new Reply(hub.services.host, stop);
  return { reply, stop, end };
}
