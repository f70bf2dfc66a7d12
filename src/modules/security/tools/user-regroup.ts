import * as z from "zod";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { groupName } from "../users/names.ts";
import { forOwner, oneUser, type UserParts } from "../users/parts.ts";
import { warnings } from "../users/warnings.ts";

const names = z.array(groupName).max(100).default([]);

export function userRegroup({ host, store, groups }: UserParts): Tool {
  return defineTool({
    name: "user_regroup",
    description: "Put a user in groups, or take them out. It applies at once to the tokens that they have.",
    ...forOwner,
    effect: "idempotent",
    input: oneUser.extend({ join: names, leave: names }),
    output: z.object({ groups: z.array(z.string()), warnings }),
    examples: [{ name: "ana", join: ["support"], leave: ["default"] }],
    handler({ name, join, leave }, { caller }) {
      requireOwner(caller);
      return host.db.transaction(() => {
        store.require(name);
        for (const group of [...join, ...leave]) groups.require(group);
        const wanted = [...groups.assignedTo(name), ...join].filter((group) => !leave.includes(group));
        groups.assign(name, wanted, caller);
        const now = groups.of(name);
        const notes = now.flatMap((group) => {
          if (leave.includes(group.name)) return `${name} stays in "${group.name}", as their identity provider says.`;
          const overrides = group.tools.includes("*") && join.length > 0 && !join.includes(group.name);
          return overrides ? `${name} is also in "${group.name}", which has every tool.` : [];
        });
        if (now.length === 0) notes.push(`${name} is in no group, and so has no servers.`);
        return { groups: now.map((group) => group.name), warnings: notes };
      });
    },
  });
}
