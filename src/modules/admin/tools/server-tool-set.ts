import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { type AdminParts, forPeople, slot, toolAction } from "../parts.ts";

export function serverToolSet(parts: AdminParts): Tool {
  const input = slot.extend({
    tool: z.string().min(1).describe("Its name at its server"),
    on: z.boolean().optional(),
    action: toolAction.optional(),
  });
  return defineTool({
    ...forPeople,
    name: "server_tool_set",
    description: "Switch one of a server's tools off or on, or give it a policy rule of its own.",
    effect: "idempotent",
    input,
    output: input,
    examples: [{ name: "files", tool: "echo", action: "ask" }],
    async handler(args, { caller }) {
      (await import("../servers/tool-settings.ts")).setTool(parts, caller, args);
      return args;
    },
  });
}
