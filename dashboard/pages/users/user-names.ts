import { ownerMay } from "../../api/account.ts";
import { useTool } from "../../api/use-data.ts";
import type { UserView } from "./types.ts";

/** The users beside the owner. Only the owner is told of any. */
export function useUsers(): UserView[] {
  return useTool<{ users: UserView[] }>(ownerMay("user_list") && "user_list", {}, { on: ["user."] }).data?.users ?? [];
}

export const userChoices = (users: UserView[]): Record<string, string> => ({
  "": "Everyone",
  ...Object.fromEntries(["owner", ...users.map(({ name }) => name)].map((name) => [name, name])),
});
