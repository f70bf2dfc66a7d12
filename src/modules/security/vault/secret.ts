import * as z from "zod";
import { CREDENTIAL_TYPES, type CredentialType } from "../../../core/credential-types.ts";
import { isoTime } from "../../../lib/clock.ts";
import { userName } from "../users/names.ts";

/** Names one encrypted value. Only the kind `secret` is listed, leased or referred to by the config. */
export interface Address {
  user: string;
  kind: "secret" | "login" | "internal";
  name: string;
}

/** Holds all that can be known of a secret without the key. */
export interface Secret extends Address {
  id: string;
  type: CredentialType | null;
  /** The server for which it may be leased. */
  target: string | null;
  /** Changes whenever it is replaced or revoked. */
  revision: number;
  /** What its issuer calls it, if Spine had it minted. */
  issuedId: string | null;
  updatedAt: number;
  expiresAt: number | null;
  revokedAt: number | null;
  usedAt: number | null;
  hasValue: 0 | 1;
}

/** What a write may say beside the value. A type or target that is left out stays as it was. */
export interface SecretDetails {
  type?: CredentialType;
  target?: string;
  issuedId?: string;
  expiresAt?: number;
}

export const secretName = z
  .string()
  .regex(/^\w[\w.@/-]{0,199}$/, "use up to 200 letters, digits and _ . @ / -, starting with a letter or digit");

export const secretOwner = userName.optional().describe("Whose secret. Default: yours");

export const secretView = z.object({
  id: z.string(),
  name: z.string(),
  credential_type: z.enum(CREDENTIAL_TYPES).nullable(),
  target: z.string().nullable(),
  state: z.enum(["active", "pending", "expired", "revoked"]),
  updated_at: z.string(),
  expires_at: z.string().nullable(),
  last_used_at: z.string().nullable(),
});

export type SecretView = z.output<typeof secretView>;

export function stateOf({ revokedAt, expiresAt, hasValue }: Secret, now: number): SecretView["state"] {
  if (revokedAt !== null) return "revoked";
  if (expiresAt !== null && expiresAt <= now) return "expired";
  return hasValue ? "active" : "pending";
}

export function viewOf(secret: Secret, now: number): SecretView {
  const { id, name, type, target, updatedAt, expiresAt, usedAt } = secret;
  return {
    id,
    name,
    credential_type: type,
    target,
    state: stateOf(secret, now),
    updated_at: isoTime(updatedAt),
    expires_at: expiresAt === null ? null : isoTime(expiresAt),
    last_used_at: usedAt === null ? null : isoTime(usedAt),
  };
}
