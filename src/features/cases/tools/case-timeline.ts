import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import type { Tool } from "../../../core/tool.ts";
import { name, oneCase } from "../fields.ts";
import type { CaseParts } from "../index.ts";

const sourceType = z.enum(["document", "payment", "note", "custody"]);

const period = z
  .string()
  .trim()
  .regex(/^\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?$/, "Write it as 2024, 2024-03 or 2024-03-31");

const input = oneCase.extend({
  since: period.optional().describe("A year, month or day"),
  until: period.optional().describe("Inclusive"),
  types: z.array(sourceType).min(1).optional(),
  evidence_id: name.optional().describe("Only what comes from or concerns this item"),
  offset: z.int().min(0).default(0),
  limit: z.int().min(1).max(5000).default(100),
});

const source = z.object({
  type: sourceType.describe("`custody` is Spine's own record; a `note` is what someone said, dated when they said it"),
  id: z.string().describe("Of the evidence, payment or chronicle entry"),
  evidence_id: z.string().optional().describe("The item that a payment was read from, or that an entry concerns"),
  filename: z.string().optional(),
  page: z.int().optional(),
  text: z.string().optional().describe("The date as written, from `start` up to `end` in the page's text"),
  start: z.int().optional(),
  end: z.int().optional(),
  model_made: z.literal(true).optional().describe("Read from a transcription"),
});

const undated = z.object({ event: z.string(), source });

const event = z.object({
  date: z.string().describe("ISO 8601, as exact as its source"),
  ...undated.shape,
  amount: z.string().optional(),
  currency: z.string().optional(),
});

const unread = z.object({ id: z.string(), filename: z.string(), reason: z.string() });

const output = z.object({
  id: z.string(),
  events: z.array(event).describe("Oldest first"),
  ambiguous: z.array(undated).describe("Dates that the text leaves open, such as 03/04/2024. Paged like `events`"),
  unread: z.array(unread).describe("Files whose dates are missing here. Paged like `events`"),
  totals: z.object({ events: z.int(), ambiguous: z.int(), unread: z.int() }),
  next_offset: z.int().nullable(),
});

export type TimelineRequest = z.output<typeof input>;
export type TimelineFilter = Pick<TimelineRequest, "since" | "until" | "types" | "evidence_id">;
export type TimelinePage = z.input<typeof output>;
export type Source = z.input<typeof source>;
export type Undated = z.input<typeof undated>;
export type TimelineEvent = z.input<typeof event>;
export type Unread = z.input<typeof unread>;

export function caseTimeline(parts: CaseParts): Tool {
  return defineTool({
    name: "case_timeline",
    description:
      "What happened when in a case: a chronology of dated events from its documents, e-mails, payments and chronicle, each citing its source.",
    group: "cases",
    effect: "read",
    long: true,
    history: "ids",
    input,
    aliases: { id: "case_id" },
    output,
    examples: [{ case_id: "2024-CV-0012" }, { case_id: "2024-CV-0012", since: "2024-03", types: ["payment"] }],
    handler: async (args, context) => (await import("../timeline/page.ts")).timelinePage(parts, args, context),
  });
}
