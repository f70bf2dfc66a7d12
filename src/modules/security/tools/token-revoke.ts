import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import type { Host } from "../../../core/host/host.ts";
import { visibleUser } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { sha256 } from "../../../lib/ids.ts";
import { allTokens, findToken, statusOf } from "../tokens/token.ts";
import type { TokenService } from "../tokens/token-service.ts";

const HINT = "`spine token list` shows the ids.";

function idOf({ db, clock }: Host, given: string, whose: string | null): string {
  const exact = findToken(db, "id", given) ?? findToken(db, "hash", sha256(given));
  if (exact && exact.user === (whose ?? exact.user)) return exact.id;
  const named = allTokens(db, whose).filter(({ name }) => name.toLowerCase() === given.toLowerCase());
  const active = named.filter((token) => statusOf(token, clock.now()) === "active");
  if (active.length > 1) {
    const ids = active.map(({ id, user }) => `${id} (${user})`).join(", ");
    throw new SpineError("conflict", `${active.length} tokens have that name: ${ids}.`, { hint: "Name one by id." });
  }
  const token = active[0] ?? named[0];
  // What was given is not repeated, since it may be a mistyped token.
  if (!token) throw new SpineError("not_found", "No token has that id or name.", { hint: HINT });
  return token.id;
}

export function tokenRevoke(host: Host, tokens: TokenService): Tool {
  return defineTool({
    name: "token_revoke",
    description: "End a token or OAuth grant, those that were made with it, and their open connections.",
    group: "tokens",
    effect: "destructive",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({ id: z.string().trim().min(1).describe("Its id, its name, or the token itself") }),
    output: z.object({ revoked: z.array(z.string()) }),
    examples: [{ id: "laptop" }],
    handler: ({ id }, { caller }) => ({ revoked: tokens.revoke(idOf(host, id, visibleUser(caller)), caller) }),
  });
}
