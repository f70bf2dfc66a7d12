// A restore gives no access back that was taken away on this hub, and takes none from the people who are on it.

import { noteOn, type RestoreContext } from "../../../db/storage.ts";

const namesIn = ({ host: { db } }: RestoreContext, sql: string): string[] =>
  db.all<{ name: string }>(`${sql} ORDER BY name`).map(({ name }) => name);

/** The hub's own users keep the groups that they have. The archive adds only its other users' groups. */
function keepGroups(context: RestoreContext): string[] {
  const { host, earlier } = context;
  const [users, groups, members] = ["users", "user_groups", "group_members"].map(earlier);
  // A hub with no users is taking over a team, so its untouched `default` must not widen the archive's.
  if (!host.db.get(`SELECT 1 FROM ${users}`)) return [];
  const joinedThen = `FROM group_members WHERE user IN (SELECT name FROM ${users})
    AND (user, group_name, claimed) NOT IN (SELECT * FROM ${members})`;
  const left = namesIn(context, `SELECT DISTINCT user || ' from ' || group_name AS name ${joinedThen}`);
  host.db.run(`DELETE ${joinedThen}`);
  host.db.run(`INSERT OR REPLACE INTO user_groups SELECT * FROM ${groups}`);
  host.db.run(`DELETE FROM user_groups WHERE name NOT IN (SELECT name FROM ${groups})
    AND name NOT IN (SELECT group_name FROM group_members WHERE user NOT IN (SELECT name FROM ${users}))`);
  return noteOn(left, (list) => `Groups stay as they are on this hub, which has taken out: ${list}.`);
}

/** The name may since have gone to someone else, who must not be given what the archive holds under it. */
function disableErased(context: RestoreContext): string[] {
  const { host, earlier } = context;
  const back = `SELECT name FROM erased_users e WHERE EXISTS
    (SELECT 1 FROM chronicle c WHERE c.user = e.name AND c.at < e.at)`;
  host.db.run(`UPDATE users SET disabled_at = ? WHERE disabled_at IS NULL AND name IN (${back})`, host.clock.now());
  host.db.run(`DELETE FROM user_identities WHERE user IN (${back})
    AND (issuer, subject) NOT IN (SELECT issuer, subject FROM ${earlier("user_identities")})`);
  return noteOn(
    namesIn(context, back),
    (list) =>
      `The archive has brought back the data of users who were erased, so they are disabled: ${list}. \`spine user erase NAME\` erases one again.`,
  );
}

export function restoreUsers(context: RestoreContext): string[] {
  const { db, clock } = context.host;
  const notes = [...keepGroups(context), ...disableErased(context)];
  // The hub forgets a token 30 days after it has ended, and the archive may have it as it was before.
  const ofDisabled = "user IN (SELECT name FROM users WHERE disabled_at IS NOT NULL)";
  db.run(`UPDATE tokens SET revoked_at = ? WHERE revoked_at IS NULL AND ${ofDisabled}`, clock.now());
  db.run(`DELETE FROM consent_grants WHERE ${ofDisabled}`);
  return notes;
}
