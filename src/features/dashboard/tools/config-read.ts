import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { DashboardParts } from "../parts.ts";
import { forPeople } from "./shared.ts";

export const configView = z.object({
  text: z.string(),
  version: z.string().describe("For config_replace"),
  usable: z.boolean().describe("False while a problem keeps the whole file from being read"),
  problems: z.array(z.object({ line: z.int(), message: z.string() })),
});

export function configRead(parts: DashboardParts): Tool {
  return defineTool({
    ...forPeople,
    name: "config_read",
    description: "Read the config as it is written, comments included. For the home's owner.",
    effect: "read",
    input: z.object({}),
    output: configView,
    examples: [{}],
    handler: async (_args, { caller }) => (await import("../config-text.ts")).readConfig(parts, caller),
  });
}
