import { randomBytes } from "node:crypto";
import { type Caller, lastingToken, OWNER } from "../../../core/caller.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { DAY, isoTime, MINUTE } from "../../../lib/clock.ts";
import { newId, sha256 } from "../../../lib/ids.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { GroupStore } from "../users/group-store.ts";
import type { UserStore } from "../users/user-store.ts";
import {
  earliest,
  findToken,
  insertToken,
  type NewToken,
  narrowedTo,
  revokeFamily,
  statusOf,
  type Token,
} from "./token.ts";

const USE_NOTED_EVERY = 10 * MINUTE;
const SIGNED_IN_FOR = 7 * DAY;
/** Someone who came by invitation needs another one to sign in again, so that sign-in lasts longer. */
const INVITED_FOR = 90 * DAY;

export interface TokenPorts {
  chronicle: Chronicle;
  users: UserStore;
  groups: GroupStore;
  toolRegistry: ToolRegistry;
}

export interface MintedToken {
  id: string;
  token: string;
  expiresAt?: number;
  tools?: readonly string[];
}

function refused(message: string): SpineError {
  return new SpineError("auth", message, {
    hint: "A colleague asks the hub's owner for a link, from `spine user add NAME` or `spine user invite NAME`. The owner's own token comes from `spine token create NAME`.",
  });
}

/** Issues and checks tokens. Every check reads the database, so a change made by any process holds at once. */
export class TokenService {
  constructor(
    private readonly services: Services,
    private readonly ports: TokenPorts,
  ) {}

  /** A user who is not known yet is added. */
  mint(wanted: NewToken, by?: Actor): MintedToken {
    const { db, clock } = this.services.host;
    return db.transaction(() => {
      this.ports.users.add(wanted.user, by);
      this.ports.users.requireEnabled(wanted.user);
      const parent = wanted.parent === undefined ? undefined : this.require(wanted.parent);
      const createdAt = clock.now();
      const id = newId("tok", createdAt);
      const budget = parent && parent.access !== "admin" ? parent.budget : id;
      const limited = parent ? narrowedTo(parent, wanted) : wanted;
      const stored: Token = { ...limited, kind: wanted.kind ?? "token", id, budget, createdAt };
      // 256 random bits cannot be guessed, so a fast hash protects them as well as a slow one would.
      const secret = `spine_${randomBytes(32).toString("base64url")}`;
      const token = this.services.host.stamp?.(secret) ?? secret;
      insertToken(db, stored, sha256(token));
      this.#announce("token.created", stored, by, { scope: stored.access, tools: stored.tools });
      return { id, token, expiresAt: stored.expiresAt, tools: stored.tools };
    });
  }

  /** Returns the ids of the tokens that this ended: the one named, and those minted with it. */
  revoke(id: string, by?: Actor): string[] {
    const { db, clock } = this.services.host;
    return db.transaction(() => {
      const ended = revokeFamily(db, id, clock.now());
      for (const token of ended) this.#announce("token.revoked", token, by);
      return ended.map((token) => token.id);
    });
  }

  isValid(id: string): boolean {
    const { db, clock } = this.services.host;
    const token = findToken(db, "id", id);
    return token !== undefined && statusOf(token, clock.now()) === "active";
  }

  /** The id of the token whose rate limit this one draws on. */
  budgetOf(id: string): string {
    return findToken(this.services.host.db, "id", id)?.budget ?? id;
  }

  /** The token with this id, or an `auth` error that says what became of it. */
  require(id: string): Token {
    return this.#active(findToken(this.services.host.db, "id", id));
  }

  /** The token that a request's secret stands for, or an `auth` error. */
  verify(secret: string): Token {
    const token = findToken(this.services.host.db, "hash", sha256(secret));
    return this.#active(token?.kind === "code" || token?.kind === "invitation" ? undefined : token);
  }

  /** What a sign-in code or an invitation stands for, without spending it. */
  peek(code: string): Token {
    const { db, clock } = this.services.host;
    const found = findToken(db, "hash", sha256(code));
    if ((found?.kind === "code" || found?.kind === "invitation") && statusOf(found, clock.now()) === "active")
      return found;
    throw new SpineError("auth", "This sign-in code is wrong, used or out of date.", { hint: "Get a new one." });
  }

  /** Spends a sign-in code or an invitation on a token for a browser. */
  signIn(code: string): MintedToken {
    const { db, clock } = this.services.host;
    return db.transaction(() => {
      const { id, kind, user, access, tools, parent } = this.peek(code);
      db.run("DELETE FROM tokens WHERE id = ?", id);
      const expiresAt = clock.now() + (kind === "invitation" ? INVITED_FOR : SIGNED_IN_FOR);
      return this.mint({ kind: "browser", name: "browser", user, access, tools, parent, expiresAt }, { user });
    });
  }

  /** Makes a code that signs the user in once, as a member and never as an admin. */
  invite(user: string, expiresAt: number | undefined, by: Caller): MintedToken {
    const parent = this.limiting(by);
    return this.mint({ kind: "invitation", name: "invitation", user, access: "call", expiresAt, parent }, by);
  }

  /** Returns the caller's token if it is limited, so that what it mints is limited too. A full token's outlive it. */
  limiting(caller: Caller): string | undefined {
    const id = lastingToken(caller);
    const lasting = id === undefined ? undefined : this.require(id);
    return lasting && (lasting.tools || lasting.expiresAt || lasting.parent) ? lasting.id : undefined;
  }

  /** Moves the end of an OAuth grant that is still in use, though never past that of the token that gave it. */
  renew(id: string, until: number): void {
    const { db } = this.services.host;
    db.transaction(() => {
      const { parent } = this.require(id);
      const limit = parent === undefined ? undefined : this.require(parent).expiresAt;
      db.run("UPDATE tokens SET expires_at = ? WHERE id = ?", earliest(until, limit) ?? until, id);
    });
  }

  /** Holds a member's token to what their groups have at the moment of each use. */
  withGroups(token: Token): Token {
    return token.user === OWNER ? token : { ...token, granted: () => this.ports.groups.granted(token.user) };
  }

  /** Keeps `last_used` roughly right without a write for each request. */
  noteUse({ id, usedAt = 0 }: Token): void {
    const { db, clock, log } = this.services.host;
    if (clock.now() - usedAt < USE_NOTED_EVERY) return;
    try {
      db.run("UPDATE tokens SET used_at = ? WHERE id = ?", clock.now(), id);
    } catch (error) {
      log("debug", "A token's use could not be noted", { error: messageOf(error) });
    }
  }

  #active(token: Token | undefined): Token {
    if (!token) throw refused("This hub does not know the token.");
    const status = statusOf(token, this.services.host.clock.now());
    if (status === "revoked") {
      this.ports.users.requireEnabled(token.user);
      throw refused("The token has been revoked.");
    }
    if (status === "expired") throw refused(`The token expired at ${isoTime(token.expiresAt ?? 0)}.`);
    return this.withGroups(token);
  }

  #announce(type: string, token: Pick<Token, "id" | "kind" | "name" | "user">, by?: Actor, more?: JsonObject): void {
    const { id, kind, name, user } = token;
    if (kind === "code") return;
    this.ports.chronicle.append({ user, type, entity: id, data: { name, kind, ...more }, by });
    this.services.events.publish(type, { id, name }, user);
  }
}
