import type { IDToken, UserInfoResponse } from "oauth4webapi";
import type { SsoSettings } from "../../../core/config/schema.ts";
import { SpineError } from "../../../core/errors.ts";
import { matchesAny } from "../../../lib/glob.ts";
import { sha256 } from "../../../lib/ids.ts";
import { clip, objectIn } from "../../../lib/json/json.ts";
import { type OutsideIdentity, userName } from "../../../modules/security/index.ts";

/** What the provider says of a person: in the ID token and, if that was not enough, at its userinfo endpoint. */
export type Claims = [IDToken] | [IDToken, UserInfoResponse];
type Source = Claims[number];

const GOOGLE = "https://accounts.google.com";
/** Only ASCII, since folding other letters could turn one person's address into another's. */
const EMAIL = /^[\w.+'-]+@[a-z\d.-]+$/i;

const lower = (text: string): string => text.trim().toLowerCase();

export function groupsClaimOf({ groupsClaim, allow }: SsoSettings): string | undefined {
  return groupsClaim ?? (allow.groups.length > 0 ? "groups" : undefined);
}

/** Entra ID has a claim of its own for the flag. Both it and Cognito sometimes write theirs as text. */
function verifiedEmailIn({ email, email_verified, xms_edov }: Source): string | undefined {
  const verified = [email_verified, xms_edov].some((flag) => /^(true|1)$/i.test(String(flag)));
  return verified && typeof email === "string" && EMAIL.test(email) ? lower(email) : undefined;
}

/** A claim's name may be a URL, dots and all, or a path such as `realm_access.roles`. */
function groupsIn(source: Source, claim: string): string[] | undefined {
  const value = source[claim] ?? claim.split(".").reduce<unknown>((parent, key) => objectIn(parent)[key], source);
  return value === undefined ? undefined : [value].flat().filter((name) => typeof name === "string");
}

export function isComplete(settings: SsoSettings, idToken: IDToken): boolean {
  const claim = groupsClaimOf(settings);
  return verifiedEmailIn(idToken) !== undefined && (claim === undefined || groupsIn(idToken, claim) !== undefined);
}

/** Anyone may choose such a name at the provider, so a suffix keeps it from passing for another user's. */
function unverifiedName(claims: Claims): string {
  const [{ iss, sub }] = claims;
  const given = claims.flatMap((one) => [one.preferred_username, one.email]).find((name) => typeof name === "string");
  const word = (given ?? "").replace(/@.*/s, "").replace(/[^\p{L}\p{N}.]|^\.+/gu, "");
  const suffix = sha256(`${iss} ${sub}`).slice(0, 6);
  return userName.safeParse(`${word}-${suffix}`).data ?? `user-${suffix}`;
}

/** Says who has signed in, or throws if `sso.allow` does not let them in. It is asked at every sign-in. */
export function admittedIdentity(settings: SsoSettings, claims: Claims): OutsideIdentity {
  const { allow, groupsClaim } = settings;
  const [{ iss, sub, hd }] = claims;
  const email = claims.map(verifiedEmailIn).find(Boolean);
  const claim = groupsClaimOf(settings);
  const groups = (claim && claims.map((source) => groupsIn(source, claim)).find(Boolean)) || [];
  // A private Google account keeps the work address that it was opened with, whoever has that mailbox now. Google
  // answers only for Gmail and for Workspace accounts, which have `hd`.
  const vouched = iss !== GOOGLE || Boolean(hd) || email?.endsWith("@gmail.com");
  const domains = !vouched ? [] : allow.domains.map((domain) => `*@${lower(domain).replace(/^\*?@/, "")}`);
  const byEmail = email !== undefined && matchesAny([...allow.emails.map(lower), ...domains], email);
  const byGroup = allow.groups.some((allowed) => groups.map(lower).includes(lower(allowed)));
  if (!(allow.everyone || byEmail || byGroup)) {
    const who = email ?? "An account with no verified email address";
    const among = claim ? `, in ${groups.length > 0 ? `the groups ${clip(groups.join(", "), 300)}` : "no group"},` : "";
    throw new SpineError("denied", `${who}${among} may not sign in to this hub.`, {
      hint: "The hub's owner says who may, in sso.allow.",
    });
  }
  const name = vouched ? userName.safeParse(email).data : undefined;
  return {
    issuer: iss,
    subject: sub,
    name: name ?? unverifiedName(claims),
    verified: name !== undefined,
    groups: groupsClaim === undefined ? undefined : groups,
  };
}
