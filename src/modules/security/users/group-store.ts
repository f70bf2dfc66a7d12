import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { didYouMean } from "../../../lib/nearest.ts";
import type { Actor } from "../chronicle/chain.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { folded } from "./names.ts";

/** A user who is added with no group named joins this one. In a new home it has every tool. */
export const DEFAULT_GROUP = "default";

export interface Group {
  name: string;
  /** Globs of the servers that its members have as a whole. */
  servers: string[];
  /** Globs of the further tools that they have. */
  tools: string[];
}

type Row = Record<keyof Group, string>;

const fromRow = ({ name, servers, tools }: Row): Group => ({
  name,
  servers: JSON.parse(servers),
  tools: JSON.parse(tools),
});

export const globsOf = ({ servers, tools }: Group): string[] => [...servers.map((name) => `${name}__*`), ...tools];

/** Groups and their members. A user has what any of their groups has. */
export class GroupStore {
  /** A listing asks about each tool in turn, so an answer is kept until the code that asked next waits. */
  readonly #granted = new Map<string, string[]>();

  constructor(
    private readonly services: Services,
    private readonly chronicle: Chronicle,
  ) {}

  all(): Group[] {
    return this.services.host.db.all<Row>("SELECT * FROM user_groups ORDER BY name").map(fromRow);
  }

  find(name: string): Group | undefined {
    const row = this.services.host.db.get<Row>("SELECT * FROM user_groups WHERE name = ?", name);
    return row && fromRow(row);
  }

  require(name: string): Group {
    const group = this.find(name);
    if (group) return group;
    const names = this.all().map((one) => one.name);
    throw new SpineError("not_found", `There is no group "${name}".${didYouMean(name, names)}`, {
      hint: "`spine group list` shows them, and `spine group set NAME` makes one.",
    });
  }

  of(user: string): Group[] {
    const sql = `SELECT * FROM user_groups WHERE name IN (SELECT group_name FROM group_members WHERE user = ?)
      ORDER BY name`;
    return this.services.host.db.all<Row>(sql, user).map(fromRow);
  }

  /** The groups that an identity provider names for the user, whether or not they have been made here. */
  claimedFor(user: string): string[] {
    const sql = "SELECT group_name AS name FROM group_members WHERE user = ? AND claimed ORDER BY name";
    return this.services.host.db.all<{ name: string }>(sql, user).map(({ name }) => name);
  }

  /** The groups that the owner gave the user. */
  assignedTo(user: string): string[] {
    const sql = "SELECT group_name AS name FROM group_members WHERE user = ? AND NOT claimed ORDER BY name";
    return this.services.host.db.all<{ name: string }>(sql, user).map(({ name }) => name);
  }

  members(group: string): string[] {
    const sql = "SELECT DISTINCT user FROM group_members WHERE group_name = ? ORDER BY user";
    return this.services.host.db.all<{ user: string }>(sql, group).map(({ user }) => user);
  }

  /** The globs of the tools that the user's groups have now. A user who is disabled has none. */
  granted(user: string): string[] {
    if (this.#granted.size === 0) queueMicrotask(() => this.#granted.clear());
    const sql = `SELECT DISTINCT g.* FROM users u JOIN group_members m ON m.user = u.name
      JOIN user_groups g ON g.name = m.group_name WHERE u.name = ? AND disabled_at IS NULL ORDER BY g.name`;
    const globs = this.#granted.get(user) ?? this.services.host.db.all<Row>(sql, user).map(fromRow).flatMap(globsOf);
    this.#granted.set(user, globs);
    return globs;
  }

  put({ name, servers, tools }: Group, by: Actor): void {
    const { db } = this.services.host;
    db.transaction(() => {
      const type = this.find(name) ? "group.changed" : "group.created";
      db.run(
        "INSERT OR REPLACE INTO user_groups VALUES (?, ?, ?)",
        name,
        JSON.stringify(servers),
        JSON.stringify(tools),
      );
      this.chronicle.append({ user: OWNER, type, entity: name, data: { servers, tools }, by });
      this.announce(this.members(name));
    });
  }

  /** Returns those who were its members. */
  remove(name: string, by: Actor): string[] {
    const { db } = this.services.host;
    return db.transaction(() => {
      const members = this.members(this.require(name).name);
      db.run("DELETE FROM user_groups WHERE name = ?", name);
      db.run("DELETE FROM group_members WHERE group_name = ? AND NOT claimed", name);
      this.chronicle.append({ user: OWNER, type: "group.removed", entity: name, by });
      this.announce(members);
      return members;
    });
  }

  /** Replaces the groups that the owner gave the user. */
  assign(user: string, groups: string[], by: Actor | undefined): void {
    this.#replace(user, 0, groups, by);
  }

  /** Replaces the groups that an identity provider names for the user. Those that the owner gave stay. */
  setClaimed(user: string, groups: string[]): void {
    this.#replace(user, 1, groups.map(folded), { user, client: "single sign-on" });
  }

  #replace(user: string, claimed: 0 | 1, wanted: string[], by: Actor | undefined): void {
    const { db } = this.services.host;
    db.transaction(() => {
      const sql = "DELETE FROM group_members WHERE user = ? AND claimed = ? RETURNING group_name AS name";
      const before = db.all<{ name: string }>(sql, user, claimed).map(({ name }) => name);
      const groups = [...new Set(wanted)];
      for (const name of groups) db.run("INSERT INTO group_members VALUES (?, ?, ?)", user, name, claimed);
      const joined = groups.filter((name) => !before.includes(name));
      const left = before.filter((name) => !groups.includes(name));
      if (joined.length + left.length === 0) return;
      this.chronicle.append({ user, type: "user.regrouped", entity: user, data: { joined, left }, by });
      this.announce([user]);
    });
  }

  /** Connected clients hear of it, and list their tools again. */
  announce(users: string[]): void {
    this.#granted.clear();
    for (const user of new Set([OWNER, ...users])) this.services.events.publish("group.changed", {}, user);
  }
}
