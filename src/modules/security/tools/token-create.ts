import * as z from "zod";
import { ACCESS_LEVELS, type Caller, lastingToken } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import { actingFor } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type Clock, isoTime } from "../../../lib/clock.ts";
import { expiryOf } from "../tokens/lifetime.ts";
import type { TokenService } from "../tokens/token-service.ts";
import { userName } from "../users/names.ts";

/** Returns the caller's token if it is limited, so that what it mints is limited too. A full token's outlive it. */
function limitingToken(tokens: TokenService, caller: Caller): string | undefined {
  const id = lastingToken(caller);
  const lasting = id === undefined ? undefined : tokens.require(id);
  return lasting && (lasting.tools || lasting.expiresAt || lasting.parent) ? lasting.id : undefined;
}

export function tokenCreate(clock: Clock, tokens: TokenService): Tool {
  return defineTool({
    name: "token_create",
    description: "Make a token for the network interfaces. It is shown this once: only its hash is stored.",
    group: "tokens",
    effect: "write",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({
      name: z.string().trim().min(1).max(100).describe("What it is for"),
      scope: z.enum(ACCESS_LEVELS).default("call"),
      user: userName
        .optional()
        .describe("Whose data it reaches. Default: yours. For the owner, a new name is a new user"),
      tools: z.array(z.string().trim().min(1).max(200)).min(1).max(200).optional().describe("Globs. Default: all"),
      expires: z.string().default("never").describe("Such as 12h, 30d or 2030-01-31"),
    }),
    output: z.object({ id: z.string(), token: z.string(), user: z.string(), expires_at: z.string().nullable() }),
    examples: [{ name: "laptop", expires: "30d" }],
    handler({ name, scope, user: named, tools, expires }, { caller }) {
      const user = actingFor(caller, named);
      if (scope === "admin" && caller.access !== "admin")
        throw new SpineError("denied", "Only an admin can make an admin token.", { hint: "Use the scope call." });
      const limits = { access: scope, tools, expiresAt: expiryOf(expires, clock.now()) };
      const { id, token, expiresAt } = tokens.mint(
        { name, user, ...limits, parent: limitingToken(tokens, caller) },
        caller,
      );
      return { id, token, user, expires_at: expiresAt ? isoTime(expiresAt) : null };
    },
  });
}
