// Users are the people who share a hub, and groups say which servers and tools they have.

import { OWNER } from "../../../core/caller.ts";
import type { Feature } from "../../../core/feature.ts";
import type { Stage } from "../../../pipeline/stage.ts";
import type { GroupStore } from "./group-store.ts";
import type { UserStore } from "./user-store.ts";

export interface UsersFeature extends Feature {
  store: UserStore;
  groups: GroupStore;
  /** Refuses a disabled user's call, and holds any other to the groups that its user has now. */
  stage: Stage;
}

export function createUsers({ store, groups }: Pick<UsersFeature, "store" | "groups">): UsersFeature {
  // A run's caller was stored when it began, and may depend on no token.
  const stage: Stage = (call, next) => {
    const { user } = call.caller;
    if (user === OWNER || !store.find(user)) return next(call);
    store.requireEnabled(user);
    return next({ ...call, caller: { ...call.caller, granted: () => groups.granted(user) } });
  };
  return { store, groups, stage };
}
