// Users are the people who share a hub, and groups say which servers and tools they have.

import { type Caller, OWNER } from "../../../core/caller.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import { createHook } from "../../../lib/hook.ts";
import type { Stage } from "../../../pipeline/stage.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import { groupList, groupRemove, groupSet } from "../tools/group-tools.ts";
import { userAdd } from "../tools/user-add.ts";
import { userInvite } from "../tools/user-invite.ts";
import { userList } from "../tools/user-list.ts";
import { userRegroup } from "../tools/user-regroup.ts";
import { userDisable, userEnable } from "../tools/user-switch.ts";
import { disable } from "./disable.ts";
import type { UserParts } from "./parts.ts";
import { GlobChecker } from "./warnings.ts";

export interface UsersFeature extends Feature, Pick<UserParts, "store" | "groups" | "disabling"> {
  /** Refuses a disabled user's call, and holds any other to the groups that its user has now. */
  stage: Stage;
  disable(name: string, by: Caller): void;
}

type UserPorts = Pick<UserParts, "store" | "groups" | "tokens"> & { toolRegistry: ToolRegistry };

const TOOLS = [userAdd, userInvite, userList, userRegroup, userDisable, userEnable, groupSet, groupList, groupRemove];

export function createUsers(services: Services, { toolRegistry, ...ports }: UserPorts): UsersFeature {
  const { store, groups } = ports;
  const globs = new GlobChecker(services.host, toolRegistry);
  const parts: UserParts = { ...services, ...ports, globs, disabling: createHook() };
  // A run's caller was stored when it began, and may depend on no token.
  const stage: Stage = (call, next) => {
    const { user } = call.caller;
    const found = user === OWNER ? undefined : store.find(user);
    if (!found) return next(call);
    if (found.disabledAt !== null) store.requireEnabled(user);
    return next({ ...call, caller: { ...call.caller, granted: () => groups.granted(user) } });
  };
  return {
    tools: TOOLS.map((tool) => tool(parts)),
    store,
    groups,
    stage,
    disabling: parts.disabling,
    disable: (name, by) => void disable(parts, name, by),
  };
}
