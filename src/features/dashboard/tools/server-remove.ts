import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { DashboardParts } from "../parts.ts";
import { forPeople, slot } from "./shared.ts";

export function serverRemove(parts: DashboardParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_remove",
    description:
      "Take a server out of the config, with the rule that it was added with. Other rules and its secrets stay.",
    effect: "destructive",
    input: slot,
    output: slot,
    examples: [{ name: "docs" }],
    async handler(args, { caller }) {
      (await import("../servers/remove.ts")).removeServer(parts, caller, args);
      return args;
    },
  });
}
