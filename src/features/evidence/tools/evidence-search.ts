import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import type { EvidenceParts } from "../index.ts";
import { EXAMPLE_CASE, id, itemFields } from "./fields.ts";

const { filename, parent } = itemFields;

const hit = z.object({
  id: z.string(),
  filename,
  page: z.int().optional(),
  part: z.int().optional().describe("Where evidence_read finds it in a long page or file"),
  passage: z.string(),
  model_made: z.boolean().optional().describe("From a transcription, not from the file itself"),
  written_at: z.string().optional(),
  parent,
});
const unread = z.object({ ...itemFields, pages: z.array(z.int()).optional() });

export type Hit = z.output<typeof hit>;
export type Unread = z.output<typeof unread>;

export function evidenceSearch({ host, cases }: EvidenceParts): Tool {
  return defineTool({
    name: "evidence_search",
    description:
      "Search a case's evidence for passages. `unread` lists the files whose text was not searched: evidence_read shows a scan, and evidence_annotate stores your transcription.",
    group: "evidence",
    listed: true,
    effect: "read",
    history: "ids",
    input: z.object({
      case_id: id,
      query: z.string().trim().min(1).max(10_000),
      limit: z.int().min(1).max(100).default(10),
    }),
    output: z.object({
      hits: z.array(hit),
      more: z.boolean().describe("There are hits beyond the limit"),
      unread: z.array(unread).describe("The first 50"),
      unread_total: z.int(),
    }),
    examples: [{ case_id: EXAMPLE_CASE, query: "security deposit" }],
    async handler({ case_id, query, limit }, { caller }) {
      const of = cases.require(caller, case_id, "read");
      const { findHits, findUnread } = await import("../search.ts");
      return { ...findHits(host.db, of, query, limit), ...findUnread(host.db, of) };
    },
  });
}
