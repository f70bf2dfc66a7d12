import * as z from "zod";
import { ACCESS_LEVELS } from "../../../core/caller.ts";
import type { Host } from "../../../core/host/host.ts";
import { visibleUser } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { allTokens, statusOf, TOKEN_KINDS } from "../tokens/token.ts";

const time = (ms: number | undefined): string | null => (ms === undefined ? null : isoTime(ms));

const entry = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(TOKEN_KINDS),
  user: z.string(),
  scope: z.enum(ACCESS_LEVELS),
  tools: z.array(z.string()).nullable(),
  status: z.enum(["active", "expired", "revoked"]),
  parent: z.string().nullable(),
  created_at: z.string(),
  expires_at: z.string().nullable(),
  last_used: z.string().nullable(),
});

export function tokenList({ db, clock }: Host): Tool {
  return defineTool({
    name: "token_list",
    description: "List tokens, OAuth grants and browser sign-ins. Those that have ended stay listed for 30 days.",
    group: "tokens",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({ user: z.string().trim().toLowerCase().optional() }),
    output: z.object({ tokens: z.array(entry) }),
    examples: [{}],
    handler: ({ user }, { caller }) => ({
      tokens: allTokens(db, visibleUser(caller))
        .filter((token) => (user ?? token.user) === token.user)
        .map((token) => ({
          id: token.id,
          name: token.name,
          kind: token.kind,
          user: token.user,
          scope: token.access,
          tools: token.tools ? [...token.tools] : null,
          status: statusOf(token, clock.now()),
          parent: token.parent ?? null,
          created_at: isoTime(token.createdAt),
          expires_at: time(token.expiresAt),
          last_used: time(token.usedAt),
        })),
    }),
  });
}
