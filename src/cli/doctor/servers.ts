import { allEntries } from "../../core/config/projects.ts";
import type { Config } from "../../core/config/schema.ts";
import { SECOND } from "../../lib/clock.ts";
import { withHub } from "../hub-client/with-hub.ts";
import type { Slot } from "../setup/plan/records.ts";
import { makePlan } from "../setup/plan/setup-plan.ts";
import {
  checkServers,
  describeCheck,
  leaveUntrustedProject,
  type ServerCheck,
} from "../setup/servers/check-servers.ts";
import type { Check, Finding } from "./check.ts";
import { isDamaged } from "./home.ts";

const START_MS = 15 * SECOND;

const slotsIn = (config: Config): Slot[] => allEntries(config).map(({ entry: _entry, ...slot }) => slot);

function findingOf(check: ServerCheck, config: string): Finding {
  const message = describeCheck(check);
  if (check.state === "ok") return { status: "ok", message };
  if (check.needsProject)
    return {
      status: "warn",
      message,
      hint: "Run this in a project that a client trusts, or vouch for the project with --trust-project.",
    };
  return { status: "fail", message, hint: `Mend its entry in ${config}, or take it out with \`spine remove NAME\`.` };
}

export const serversCheck: Check = {
  name: "servers",
  async run(home, { trustProject } = {}) {
    if (isDamaged(home)) return [{ status: "warn", message: "Not checked until the database is mended." }];
    if (!trustProject) await makePlan(home, leaveUntrustedProject);
    const checks = await withHub(
      (command) => checkServers(command, slotsIn(command.host.config.current().config), () => START_MS),
      { reportConfig: false },
    );
    if (checks.length === 0)
      return [
        { status: "ok", message: "Spine's own config has none in use. `spine add` and `spine import` add some." },
      ];
    return checks.map((check) => findingOf(check, home.config));
  },
};
