import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { oneCase } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const input = oneCase.extend({
  notes: z
    .boolean()
    .default(true)
    .describe("For the other side, false leaves out notes, chronicle_log entries and earlier wordings of the case"),
  allow_damaged: z.boolean().default(false).describe("Export a damaged record too. Its report names the damage first"),
});

const output = z.object({
  id: z.string(),
  path: z.string().optional().describe("On this machine"),
  next_step: z.string().optional(),
  download: z.string().optional().describe("Over the network: GET this from the hub, with a token of the same user"),
  expires_at: z.string().optional(),
  filename: z.string(),
  bytes: z.int(),
  sha256: z.string().describe("Of the zip"),
  items: z.int(),
  head: z.string().describe("The chronicle's hash at the time. Pass it on by another route than the zip"),
  problems: z.array(z.string()),
});

export type ExportRequest = z.output<typeof input>;
export type Exported = z.input<typeof output>;

export function caseExport(parts: CaseParts): Tool {
  return defineTool({
    name: "case_export",
    description:
      "Export a case as a zip to hand over: the original files, checksums, a printable report with the timeline, and proof of custody.",
    group: "cases",
    effect: "write",
    long: true,
    history: "ids",
    input,
    aliases: { id: "case_id" },
    output,
    examples: [{ case_id: "2024-CV-0012" }],
    handler: async (args, context) => (await import("../export/export.ts")).exportCase(parts, args, context),
  });
}
