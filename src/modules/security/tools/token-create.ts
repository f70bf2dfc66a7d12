import * as z from "zod";
import { ACCESS_LEVELS, OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { actingFor } from "../../../core/oversight.ts";
import { whatItOpens } from "../../../core/token-wording.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import { expiryOf } from "../tokens/lifetime.ts";
import type { TokenPorts, TokenService } from "../tokens/token-service.ts";
import { globList, userName } from "../users/names.ts";
import { addedWarning, GlobChecker, shortenedWarning, warnings } from "../users/warnings.ts";

export function tokenCreate(host: Host, tokens: TokenService, { users, toolRegistry }: TokenPorts): Tool {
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
      tools: globList.min(1).optional().describe("Globs. Default: all"),
      expires: z.string().default("never").describe("Such as 12h, 30d or 2030-01-31"),
    }),
    output: z.object({
      id: z.string(),
      token: z.string(),
      user: z.string(),
      expires_at: z.string().nullable(),
      opens: z.string().describe("What its holder can do, as a sentence"),
      warnings,
    }),
    examples: [{ name: "laptop", expires: "30d" }],
    handler({ name, scope, user: named, tools, expires }, { caller }) {
      const user = actingFor(caller, named);
      if (scope === "admin" && caller.access !== "admin")
        throw new SpineError("denied", "Only an admin can make an admin token.", { hint: "Use the scope call." });
      if (users.find(user)?.disabledAt)
        throw new SpineError("conflict", `The user "${user}" is disabled.`, { hint: "Enable them first." });
      const known = [OWNER, ...users.all().map((one) => one.name)];
      const wanted = expiryOf(expires, host.clock.now());
      const limits = { access: scope, tools, expiresAt: wanted, parent: tokens.limiting(caller) };
      const { id, token, expiresAt, tools: given } = tokens.mint({ name, user, ...limits }, caller);
      return {
        id,
        token,
        user,
        expires_at: expiresAt ? isoTime(expiresAt) : null,
        opens: whatItOpens({ user, scope, tools: given }),
        warnings: [
          ...(known.includes(user) ? [] : [addedWarning(user) + didYouMean(user, known)]),
          ...new GlobChecker(host, toolRegistry).ofToken(tools ?? [], caller),
          ...shortenedWarning(wanted, expiresAt),
        ],
      };
    },
  });
}
