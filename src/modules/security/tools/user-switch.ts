import * as z from "zod";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { disable, enable } from "../users/disable.ts";
import { forOwner, oneUser, type UserParts } from "../users/parts.ts";

export function userDisable(parts: UserParts): Tool {
  return defineTool({
    name: "user_disable",
    description: "End every token, grant, connection and run of a user at once. Their data stays.",
    ...forOwner,
    effect: "destructive",
    input: oneUser,
    output: z.object({ tokens_ended: z.int() }),
    examples: [{ name: "ben" }],
    handler({ name }, { caller }) {
      requireOwner(caller);
      return { tokens_ended: disable(parts, name, caller) };
    },
  });
}

export function userEnable(parts: UserParts): Tool {
  return defineTool({
    name: "user_enable",
    description: "Let a disabled user sign in again. Their old tokens stay ended.",
    ...forOwner,
    effect: "idempotent",
    input: oneUser,
    output: z.object({ name: z.string() }),
    examples: [{ name: "ana" }],
    handler({ name }, { caller }) {
      requireOwner(caller);
      enable(parts, name, caller);
      return { name };
    },
  });
}
