import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { configChanges } from "../config-changes.ts";
import type { AdminParts } from "../parts.ts";
import { configView, forPeople } from "../parts.ts";

export function configReplace(parts: AdminParts): Tool {
  return defineTool({
    ...forPeople,
    name: "config_replace",
    description:
      "Replace the whole config. Plain keys go into the vault, and text that would break it or a server is refused. For the home's owner.",
    effect: "destructive",
    input: z.object({
      text: z.string(),
      version: z.string().optional().describe("From config_read: refuses to undo an edit made since"),
      dry_run: z.boolean().optional().describe("Only check it, and say what would change"),
    }),
    output: configView.extend(configChanges.shape),
    examples: [{ text: '{ "retention": { "sessionDays": 90 } }' }],
    handler: async (args, { caller }) => (await import("../config-text.ts")).replaceConfig(parts, caller, args),
  });
}
