import * as z from "zod";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { groupBy } from "../../../lib/group-by.ts";
import { allTokens, statusOf, type Token } from "../tokens/token.ts";
import { forOwner, type UserParts } from "../users/parts.ts";
import type { User } from "../users/user-store.ts";

const userView = z.object({
  name: z.string(),
  status: z.enum(["active", "invited", "disabled"]).describe("`invited` until they first use their link or a token"),
  groups: z.array(z.string()).describe("Those that the owner gave"),
  claimed_groups: z.array(z.string()).describe("Those that their identity provider names, made here or not"),
  tokens: z.int().describe("Active tokens, OAuth grants and browser sign-ins"),
  added_at: z.string(),
  last_seen: z.string().nullable(),
});

export type UserView = z.output<typeof userView>;

function viewOf(
  { host: { clock }, groups }: UserParts,
  { name, addedAt, disabledAt }: User,
  all: Token[] = [],
): UserView {
  const active = all.filter((token) => statusOf(token, clock.now()) === "active");
  const invitations = active.filter(({ kind }) => kind === "invitation").length;
  const seen = all.reduce((last, { usedAt = 0 }) => Math.max(last, usedAt), 0);
  return {
    name,
    status: disabledAt !== null ? "disabled" : invitations > 0 && seen === 0 ? "invited" : "active",
    groups: groups.assignedTo(name),
    claimed_groups: groups.claimedFor(name),
    tokens: active.length - invitations,
    added_at: isoTime(addedAt),
    last_seen: seen > 0 ? isoTime(seen) : null,
  };
}

export function userList(parts: UserParts): Tool {
  return defineTool({
    name: "user_list",
    description: "List the people who share this hub with its owner.",
    ...forOwner,
    effect: "read",
    input: z.object({}),
    output: z.object({ users: z.array(userView) }),
    examples: [{}],
    handler(_args, { caller }) {
      requireOwner(caller);
      const tokens = groupBy(allTokens(parts.host.db, null), ({ user }) => user);
      return { users: parts.store.all().map((user) => viewOf(parts, user, tokens.get(user.name))) };
    },
  });
}
