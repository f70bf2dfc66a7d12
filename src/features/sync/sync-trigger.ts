import * as z from "zod";
import { defineTool } from "../../core/define-tool.ts";
import type { Tool } from "../../core/tool.ts";
import type { SyncParts } from "./parts.ts";

const end = z.union([z.string().min(1), z.looseObject({})]);

const input = z.object({
  source: end.describe(
    'A folder\'s path, a Notion database\'s link, or "bank"; or {type: "folder", path}, {type: "notion", database_id}, {type: "bank"}',
  ),
  target: end.describe(
    'A case id, "memory" or "finance"; or {type: "case", case_id}, {type: "memory", scope?}, {type: "finance", account?, case_id?, date_order?, currency?}',
  ),
  mode: z
    .preprocess(
      (mode) => (typeof mode === "string" ? mode.trim().toLowerCase() : mode),
      z.enum(["incremental", "full"]),
    )
    .default("incremental")
    .describe("full reads everything again, and so brings back what was forgotten or erased"),
});

const output = z.object({
  source: z.enum(["folder", "notion", "bank"]),
  target: z.enum(["case", "memory", "finance"]),
  added: z.int().describe("Files or rows; from a bank, payments"),
  updated: z.int().describe("Changed since the last sync, and stored as new versions"),
  unchanged: z.int().describe("The target had them already"),
  skipped: z.int(),
  failed: z.int().describe("The next sync tries them again"),
  imported: z.int().optional().describe("New payments"),
  duplicates: z.int().optional().describe("Payments that were there already"),
  failures: z
    .array(z.object({ name: z.string(), type: z.string(), message: z.string(), hint: z.string() }))
    .describe("The first 50"),
  skips: z.array(z.object({ name: z.string(), reason: z.string() })).describe("The first 50"),
});

export type SyncRequest = z.output<typeof input>;
export type SyncResult = z.output<typeof output>;

export function syncTrigger(parts: SyncParts): Tool {
  return defineTool({
    name: "sync_trigger",
    description:
      "Sync a folder, a Notion database or a connected bank into a case, memory or finance. It copies only what is new or changed since the last sync, and never deletes.",
    group: "sync",
    effect: "idempotent",
    long: true,
    history: "ids",
    input,
    output,
    examples: [
      { source: "~/Notes/Alder Street", target: "memory" },
      { source: { type: "notion", database_id: "1f2e3d4c5b6a47988776655443322110" }, target: "memory" },
    ],
    handler: async (request, context) => (await import("./sync.ts")).sync(parts, request, context),
  });
}
