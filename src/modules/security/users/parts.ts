import * as z from "zod";
import type { Services } from "../../../core/feature.ts";
import type { Hook } from "../../../lib/hook.ts";
import type { TokenService } from "../tokens/token-service.ts";
import type { GroupStore } from "./group-store.ts";
import { userName } from "./names.ts";
import type { UserStore } from "./user-store.ts";
import type { GlobChecker } from "./warnings.ts";

export interface UserParts extends Services {
  store: UserStore;
  groups: GroupStore;
  tokens: TokenService;
  globs: GlobChecker;
  /** Is called inside the transaction that disables a user, so that other modules end their work. */
  disabling: Hook<[user: string]>;
}

/** What the tools for users and groups share. Each is the owner's alone. */
export const forOwner = { group: "users", admin: true, history: "none" } as const;

export const oneUser = z.object({ name: userName });
