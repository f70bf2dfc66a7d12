// Tokens authenticate the clients and browsers that reach the hub over the network.

import type { Feature, Job, Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import type { Host } from "../../../core/host/host.ts";
import { expiredBefore } from "../../../db/retention.ts";
import { inSlices } from "../../../db/slices.ts";
import { uploadExpiry } from "../../../db/uploads.ts";
import { DAY, HOUR } from "../../../lib/clock.ts";
import type { Actor } from "../chronicle/chain.ts";
import { tokenCreate } from "../tools/token-create.ts";
import { tokenList } from "../tools/token-list.ts";
import { tokenRevoke } from "../tools/token-revoke.ts";
import { signInCode } from "../tools/token-sign-in-code.ts";
import type { NewToken } from "./token.ts";
import { type MintedToken, type TokenPorts, TokenService } from "./token-service.ts";

const SLICE = 500;

/** Each table, its key, the moment at which a row ended, and how long it is kept after that. */
const RULES: [table: string, key: string, ended: string, keptMs: number][] = [
  ["tokens", "id", "coalesce(revoked_at, expires_at)", 30 * DAY],
  ["oauth_records", "key", "expires_at", 0],
  ["network_clients", "id", "used_at", 7 * DAY],
];

function networkExpiry(host: Host): Job {
  return {
    name: "expire-network-records",
    everyMs: HOUR,
    async run(lock, signal) {
      const { db } = host;
      for (const [table, key, ended, keptMs] of RULES) {
        const sql = `DELETE FROM ${table} WHERE ${key} IN (SELECT ${key} FROM ${table} WHERE ${ended} < ? LIMIT ?) RETURNING 1`;
        await inSlices(host, lock, signal, () => db.all(sql, expiredBefore(host, keptMs), SLICE).length === SLICE);
      }
    },
  };
}

export const hasTokens = (db: Database): boolean => db.get("SELECT 1 FROM tokens LIMIT 1") !== undefined;

/** What other features may do with tokens. */
export interface TokenIssuer {
  /** The token itself is given only here: just its hash is stored. One wider than its parent is `denied`. */
  mint(token: NewToken, by?: Actor): MintedToken;
  revoke(id: string, by?: Actor): void;
  isValid(id: string): boolean;
}

export type TokensFeature = Feature & TokenService;

export function createTokens(services: Services, ports: TokenPorts): TokensFeature {
  const { host } = services;
  const tokens = new TokenService(services, ports);
  return Object.assign(tokens, {
    tools: [
      tokenCreate(host, tokens, ports),
      tokenList(host),
      tokenRevoke(host, tokens),
      signInCode(host.clock, tokens),
    ],
    jobs: [networkExpiry(host), uploadExpiry(host)],
  });
}
