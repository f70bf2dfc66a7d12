import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import { requireOwner } from "../../../core/oversight.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { requireNamedVersion, versionOf } from "../../../core/versions.ts";
import type { Group } from "../users/group-store.ts";
import { globList, groupName } from "../users/names.ts";
import { forOwner, type UserParts } from "../users/parts.ts";
import { warnings } from "../users/warnings.ts";

const names = z.array(z.string());
const groupView = z.object({
  name: z.string(),
  servers: names,
  tools: names,
  members: names,
  version: z.string().describe("For group_set"),
  warnings,
});

export type GroupView = z.output<typeof groupView>;

const groupVersion = ({ servers, tools }: Group): string => versionOf([servers, tools]);

function viewOf({ groups, globs }: UserParts, group: Group, caller: Caller): GroupView {
  const unmatched = [...globs.ofServers(group.servers), ...globs.ofGroup(group.tools, caller)];
  return { ...group, members: groups.members(group.name), version: groupVersion(group), warnings: unmatched };
}

export function groupSet(parts: UserParts): Tool {
  return defineTool({
    name: "group_set",
    description: "Make a group, or say anew which servers and tools its members have. It applies at once.",
    ...forOwner,
    effect: "idempotent",
    input: z.object({
      name: groupName,
      servers: globList.optional().describe("Names or globs of whole servers. Default: as before"),
      tools: globList
        .optional()
        .describe("Globs of further tools, such as `files__read_*`. Default: as before, but `servers` ends a `*`"),
      version: z
        .string()
        .optional()
        .describe('Refuses to undo an edit made since. With "nothing", the name must be new'),
    }),
    output: groupView,
    examples: [{ name: "support", servers: ["tracker"], tools: ["github_pull_get"] }],
    handler({ name, servers, tools, version }, { caller }) {
      requireOwner(caller);
      const before = parts.groups.find(name);
      requireNamedVersion("group", name, version, before && groupVersion(before));
      // Whoever names a group's servers means it to have no others.
      const kept = (before?.tools ?? []).filter((glob) => !servers || glob !== "*");
      const group = { name, servers: servers ?? before?.servers ?? [], tools: tools ?? kept };
      parts.groups.put(group, caller);
      const view = viewOf(parts, group, caller);
      if (servers && group.tools.includes("*"))
        view.warnings.push('Its tools include "*", so its members have every server all the same.');
      return view;
    },
  });
}

export function groupList(parts: UserParts): Tool {
  return defineTool({
    name: "group_list",
    description: "List the groups, with their servers, tools and members.",
    ...forOwner,
    effect: "read",
    input: z.object({}),
    output: z.object({ groups: z.array(groupView) }),
    examples: [{}],
    handler(_args, { caller }) {
      requireOwner(caller);
      return { groups: parts.groups.all().map((group) => viewOf(parts, group, caller)) };
    },
  });
}

export function groupRemove({ groups }: UserParts): Tool {
  return defineTool({
    name: "group_remove",
    description: "Remove a group. Its members keep what their other groups have.",
    ...forOwner,
    effect: "destructive",
    input: z.object({ name: groupName }),
    output: z.object({ members: names }),
    examples: [{ name: "interns" }],
    handler({ name }, { caller }) {
      requireOwner(caller);
      return { members: groups.remove(name, caller) };
    },
  });
}
