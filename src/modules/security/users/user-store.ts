import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { DEFAULT_GROUP, type GroupStore } from "./group-store.ts";
import { userName } from "./names.ts";

export interface User {
  name: string;
  addedAt: number;
  disabledAt: number | null;
}

/** Who an identity provider says that someone is. */
export interface OutsideIdentity {
  issuer: string;
  subject: string;
  /** What to call them if they are new, such as their email address. */
  name: string;
  /** The provider vouches for the name, so a user who was added under it is this person. */
  verified: boolean;
  /** Left out where no claim is read. A new user then joins the default group. */
  groups?: string[];
}

const SELECT = "SELECT name, added_at AS addedAt, disabled_at AS disabledAt FROM users";

/** The people who share a hub. Its owner has no row, and cannot be disabled. */
export class UserStore {
  constructor(
    private readonly services: Services,
    private readonly chronicle: Chronicle,
    private readonly groups: GroupStore,
  ) {}

  all(): User[] {
    return this.services.host.db.all(`${SELECT} ORDER BY name`);
  }

  find(name: string): User | undefined {
    return this.services.host.db.get(`${SELECT} WHERE name = ?`, name);
  }

  require(name: string): User {
    const user = this.find(name);
    if (user) return user;
    if (name === OWNER) throw new SpineError("validation", "The owner always has every tool, and cannot be changed.");
    const names = this.all().map((one) => one.name);
    throw new SpineError("not_found", `There is no user "${name}".${didYouMean(name, names)}`, {
      hint: "`spine user list` shows them, and `spine user add NAME` adds one.",
    });
  }

  /** Throws an `auth` error for a user who is disabled. */
  requireEnabled(name: string): void {
    if (name === OWNER || !this.find(name)?.disabledAt) return;
    throw new SpineError("auth", `The user "${name}" is disabled.`, { hint: "The hub's owner can enable them again." });
  }

  /** Adds the user unless they exist, and returns whether it did. With no groups named they join the default one. */
  add(name: string, by: Actor | undefined, groups?: string[]): boolean {
    const { db, clock } = this.services.host;
    return db.transaction(() => {
      if (name === OWNER || this.find(name)) return false;
      db.run("INSERT INTO users VALUES (?, ?, NULL)", name, clock.now());
      this.announce("user.added", name, by);
      this.groups.assign(name, groups ?? (this.groups.find(DEFAULT_GROUP) ? [DEFAULT_GROUP] : []), by);
      return true;
    });
  }

  /** Gives the user whom an identity stands for, adds them if need be, and sets their claimed groups. Never the owner. */
  ensure({ issuer, subject, name: given, verified, groups }: OutsideIdentity): string {
    const { db } = this.services.host;
    return db.transaction(() => {
      let user = this.#userOf(issuer, subject);
      if (user === undefined) {
        user = this.#freeName(given, issuer, verified);
        this.add(user, { user, client: "single sign-on" }, groups && []);
        db.run("INSERT INTO user_identities VALUES (?, ?, ?)", issuer, subject, user);
      }
      this.requireEnabled(user);
      if (groups) this.groups.setClaimed(user, groups);
      return user;
    });
  }

  remove(name: string): void {
    const { db, clock } = this.services.host;
    db.run("DELETE FROM users WHERE name = ?", name);
    db.run("INSERT OR REPLACE INTO erased_users VALUES (?, ?)", name, clock.now());
  }

  /** Makes an identity stand for a user who has proved that both are theirs. */
  link({ issuer, subject }: OutsideIdentity, user: string): void {
    const linked = this.#userOf(issuer, subject);
    if (linked === user) return;
    if (linked !== undefined || this.issuersOf(user).includes(issuer)) {
      const problem = linked ? `That account already signs in as "${linked}".` : `"${user}" has another account there.`;
      throw new SpineError("auth", problem, { hint: "Ask the hub's owner." });
    }
    this.services.host.db.run("INSERT INTO user_identities VALUES (?, ?, ?)", issuer, subject, this.require(user).name);
    this.announce("user.linked", user, { user, client: "single sign-on" });
  }

  /** The identity providers through which the user has signed in. */
  issuersOf(name: string): string[] {
    const sql = "SELECT issuer FROM user_identities WHERE user = ?";
    return this.services.host.db.all<{ issuer: string }>(sql, name).map(({ issuer }) => issuer);
  }

  announce(type: string, name: string, by: Actor | undefined): void {
    this.chronicle.append({ user: name, type, entity: name, by });
    this.services.events.publish(type, { name }, OWNER);
  }

  #userOf(issuer: string, subject: string): string | undefined {
    const sql = "SELECT user FROM user_identities WHERE issuer = ? AND subject = ?";
    return this.services.host.db.get<{ user: string }>(sql, issuer, subject)?.user;
  }

  /** A provider may hand a leaver's address to someone new, who must not inherit the leaver's data. */
  #freeName(given: string, issuer: string, verified: boolean): string {
    const { data: name } = userName.safeParse(given);
    if (name === undefined)
      throw new SpineError("auth", "The identity provider gave a name that is neither one word nor an email address.");
    if (name === OWNER || (this.find(name) && (!verified || this.issuersOf(name).includes(issuer))))
      throw new SpineError("auth", `The name "${name}" belongs to someone else on this hub.`, {
        hint: "Ask the hub's owner.",
      });
    return name;
  }
}
