import { SpineError } from "../../../core/errors.ts";
import { SANDBOX_METHODS } from "../../../core/host/sandbox.ts";
import type { RpcMessage } from "../../../core/mcp.ts";
import type { ChannelEvents } from "../connection/server-rpc-client.ts";

/** Turns what a sandbox's launcher says of the connection into the events that a bare server would cause. */
export function withLauncherMessages(events: ChannelEvents): ChannelEvents {
  return {
    ...events,
    message(message) {
      const { method, params = {} } = message;
      if (method === SANDBOX_METHODS.oversized) events.oversized(params.id as RpcMessage["id"]);
      else if (method !== SANDBOX_METHODS.failed) events.message(message);
      else {
        // The server could say this too, in the middle of a call. A failed start is known not to have run anyway.
        const fault = { ran: "maybe", lasting: true } as const;
        events.lost(new SpineError("unavailable", String(params.message), { hint: String(params.hint), fault }));
      }
    },
  };
}
