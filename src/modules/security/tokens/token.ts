import { ACCESS_LEVELS, type Access, type Caller } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Database, SqlValue } from "../../../core/host/database.ts";
import { matchesAny } from "../../../lib/glob.ts";

/** A bearer `token`, an `oauth` grant, a one-time `code` or `invitation`, or the `browser` sign-in that those become. */
export const TOKEN_KINDS = ["token", "oauth", "code", "invitation", "browser"] as const;
type TokenKind = (typeof TOKEN_KINDS)[number];

export interface NewToken {
  name: string;
  user: string;
  access: Access;
  tools?: readonly string[];
  expiresAt?: number;
  /** The token that asked for this one, which ends when that does. */
  parent?: string;
  kind?: TokenKind;
}

export interface Token extends NewToken {
  id: string;
  kind: TokenKind;
  /** The token whose rate limit this one draws on, so that minting more tokens buys no more requests. */
  budget: string;
  createdAt: number;
  revokedAt?: number;
  usedAt?: number;
  /** What its user's groups have, as on a caller. */
  granted?: Caller["granted"];
}

type TokenStatus = "active" | "expired" | "revoked";

export function statusOf({ revokedAt, expiresAt }: Token, now: number): TokenStatus {
  if (revokedAt !== undefined) return "revoked";
  return expiresAt !== undefined && expiresAt <= now ? "expired" : "active";
}

export function earliest(...times: (number | undefined)[]): number | undefined {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}

function excess(child: NewToken, parent: Token): string | undefined {
  if (ACCESS_LEVELS.indexOf(child.access) > ACCESS_LEVELS.indexOf(parent.access)) return `the scope ${child.access}`;
  if (child.user !== parent.user && parent.access !== "admin") return "another user";
  const { tools } = parent;
  // A glob that fits the text of another fits every name that the other does.
  const wider = tools && child.tools?.find((glob) => !matchesAny(tools, glob));
  return wider && `the tools ${wider}`;
}

/** Gives the child its parent's limits where it names none of its own, and refuses one that asks for more. */
export function narrowedTo(parent: Token, child: NewToken): NewToken {
  const more = excess(child, parent);
  if (more) throw new SpineError("denied", `A token cannot give more than it has, and this one lacks ${more}.`);
  return { ...child, tools: child.tools ?? parent.tools, expiresAt: earliest(child.expiresAt, parent.expiresAt) };
}

const SELECT = `SELECT id, kind, name, user, access, tools, parent, budget, created_at AS createdAt,
  expires_at AS expiresAt, revoked_at AS revokedAt, used_at AS usedAt FROM tokens`;

type Row = Omit<Token, "tools"> & { tools: string | null };

function fromRow(row: Row): Token {
  return {
    ...row,
    tools: row.tools === null ? undefined : JSON.parse(row.tools),
    parent: row.parent ?? undefined,
    expiresAt: row.expiresAt ?? undefined,
    revokedAt: row.revokedAt ?? undefined,
    usedAt: row.usedAt ?? undefined,
  };
}

export function findToken(db: Database, column: "id" | "hash", value: string): Token | undefined {
  const row = db.get<Row>(`${SELECT} WHERE ${column} = ?`, value);
  return row && fromRow(row);
}

/** One user's, or with null everyone's. Oldest first, without sign-in codes. */
export function allTokens(db: Database, user: string | null): Token[] {
  return db.all<Row>(`${SELECT} WHERE kind <> 'code' AND user = coalesce(?, user) ORDER BY id`, user).map(fromRow);
}

export function insertToken(db: Database, token: Token, hash: string): void {
  const { id, kind, name, user, access, tools, parent, budget, createdAt, expiresAt } = token;
  const limits: SqlValue[] = [access, tools ? JSON.stringify(tools) : null, parent ?? null, budget];
  const sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)";
  db.run(sql, id, hash, kind, name, user, ...limits, createdAt, expiresAt ?? null);
}

/** Revokes a token and all that descend from it. Returns those that were not revoked already. */
export function revokeFamily(db: Database, id: string, now: number): Pick<Token, "id" | "kind" | "name" | "user">[] {
  return db.all(
    `WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT t.id FROM tokens t JOIN family f ON t.parent = f.id)
      UPDATE tokens SET revoked_at = ? WHERE id IN family AND revoked_at IS NULL RETURNING id, kind, name, user`,
    ...[id, now],
  );
}
