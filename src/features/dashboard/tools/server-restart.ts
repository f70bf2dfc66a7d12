import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { DashboardParts } from "../parts.ts";
import { forPeople, slot } from "./shared.ts";

export function serverRestart(parts: DashboardParts): Tool {
  return defineTool({
    ...forPeople,
    name: "server_restart",
    description:
      "End a server in every Spine process, and start it again. Calls in flight fail, and its state is lost.",
    effect: "destructive",
    input: slot,
    output: z.object({ running: z.boolean(), error: z.string().optional() }),
    examples: [{ name: "files" }],
    handler: async (args, context) => (await import("../servers/restart.ts")).restartServer(parts, args, context),
  });
}
