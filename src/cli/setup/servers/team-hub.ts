import type { Home } from "../../../hosts/node/home.ts";
import { commit } from "../plan/commit.ts";
import type { ServerCheck } from "./check-servers.ts";

/** Makes another Spine that has just been added the team's hub, unless there is one. Says so, if it did. */
export async function adoptTeamHub(home: Home, checks: ServerCheck[]): Promise<string | undefined> {
  const name = checks.find(({ isHub, project }) => isHub && project === undefined)?.name;
  let adopted = false;
  if (name) {
    await commit(home, ({ drafts }) => {
      adopted = drafts.get(home.config, ["teamHub"]) === undefined;
      if (adopted) drafts.set(home.config, ["teamHub"], name);
    });
  }
  if (!adopted) return undefined;
  return `It is another Spine, so it is now your team's hub: each recall asks it too, and the scopes team and project-team are saved there. To undo that, take "teamHub" out of the config.`;
}
