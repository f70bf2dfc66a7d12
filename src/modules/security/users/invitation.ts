import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { publicOrigin } from "../../../core/config/addresses.ts";
import { invitationLink } from "../../../core/invitation-link.ts";
import { isoTime } from "../../../lib/clock.ts";
import { expiryOf } from "../tokens/lifetime.ts";
import { allTokens } from "../tokens/token.ts";
import type { UserParts } from "./parts.ts";
import { shortenedWarning, warnings } from "./warnings.ts";

export const expires = z.string().default("7d").describe("How long the link lasts, such as 12h or 2030-01-31");

export const invitation = z.object({
  user: z.string(),
  groups: z.array(z.string()),
  code: z.string(),
  link: z.string().nullable().describe("Null until the config has serve.publicUrl"),
  expires_at: z.string().nullable(),
  warnings,
});

export type Invitation = z.output<typeof invitation>;

/** Makes the link that signs a user in once. An earlier one may have gone astray, so it ends. */
export function invite({ host, tokens, groups }: UserParts, user: string, lasts: string, by: Caller): Invitation {
  const { db, clock, config } = host;
  const wanted = expiryOf(lasts, clock.now());
  for (const { id, kind } of allTokens(db, user)) if (kind === "invitation") tokens.revoke(id, by);
  const { token: code, expiresAt } = tokens.invite(user, wanted, by);
  const publicUrl = publicOrigin(config.current().config.serve);
  const names = groups.of(user).map(({ name }) => name);
  return {
    user,
    groups: names,
    code,
    link: publicUrl ? invitationLink(publicUrl, code) : null,
    expires_at: expiresAt ? isoTime(expiresAt) : null,
    warnings: [
      ...shortenedWarning(wanted, expiresAt),
      ...(tokens.limiting(by)
        ? [`Your token is limited, so the access that ${user} gets by this link ends with it.`]
        : []),
      ...(names.length === 0 ? [`${user} is in no group, and so has no servers.`] : []),
    ],
  };
}
