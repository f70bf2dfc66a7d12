import * as z from "zod";

export const ENTITY_TYPES = ["person", "place", "property", "event", "authority"] as const;
export type EntityType = (typeof ENTITY_TYPES)[number];

/** Builds an enum in any letter case. */
function word<const Words extends readonly [string, ...string[]]>(words: Words): z.ZodType<Words[number], unknown> {
  return z.preprocess((given) => (typeof given === "string" ? given.trim().toLowerCase() : given), z.enum(words));
}

/** The limit is checked apart from the published schema, where it would cost a listed tool room. */
export function text(most: number): z.ZodType<string, string> {
  return z.string().trim().pipe(z.string().min(1).max(most));
}

export const entityType = word(ENTITY_TYPES);
export const caseType = word(["eviction", "litigation", "resolution", "general"]);
export const caseStatus = word(["open", "pending", "closed", "archived"]);
export const caseScope = word(["private", "team"]);
export const dateOrder = word(["dmy", "mdy", "unknown"]);
export const caseId = text(200);

export const name = text(500);
export const longText = z.string().trim().pipe(z.string().max(10_000));
export const oneCase = z.object({ case_id: caseId });

const party = z.union([name, z.strictObject({ name: name.optional(), id: name.optional(), role: name.optional() })], {
  error: "Give a name, an id from identity_mint, or {name or id, role}",
});
export type GivenParty = z.output<typeof party>;
export const parties = z.array(party);

export const identityBrief = z.object({ id: z.string(), entity_type: z.string(), name: z.string().nullable() });

export const related = z.array(
  z.object({ name: z.string(), type: z.string(), id: z.string().optional().describe("The one identity of that name") }),
);

export const caseSummary = z.object({
  id: z.string(),
  title: z.string(),
  case_type: z.string(),
  status: z.string(),
  scope: z.string(),
  owner: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
});

export const caseDetails = caseSummary.extend({
  description: z.string(),
  date_order: z.string(),
  parties: z.array(z.object({ name: z.string(), role: z.string().optional(), id: z.string().optional() })),
});

export const caseExportInput = oneCase.extend({
  notes: z
    .boolean()
    .default(true)
    .describe(
      "For the other side, false leaves out the description, notes, chronicle_log entries and earlier wordings",
    ),
  name: name.optional().describe("Your name, by which the report says who uploaded and exported"),
  allow_damaged: z.boolean().default(false).describe("Export a damaged record too. Its report names the damage first"),
});

export const caseExportOutput = z.object({
  id: z.string(),
  path: z.string().optional().describe("On this machine"),
  next_step: z.string().optional(),
  download: z.string().optional().describe("Over the network: GET this from the hub, with a token of the same user"),
  expires_at: z.string().optional(),
  filename: z.string(),
  bytes: z.int(),
  sha256: z.string().describe("Of the zip"),
  items: z.int(),
  withheld: z.int(),
  payments: z.int(),
  warnings: z.array(z.string()).describe("For you to read before you hand it over. They are not in the zip"),
  head: z.string().describe("The chronicle's hash at the time. Pass it on by another route than the zip"),
  problems: z.array(z.string()),
});

export type ExportRequest = z.output<typeof caseExportInput>;
export type Exported = z.input<typeof caseExportOutput>;

const sourceType = z.enum(["document", "added", "payment", "note", "custody"]);

const period = z
  .string()
  .trim()
  .regex(/^\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?$/, "Write it as 2024, 2024-03 or 2024-03-31");

export const caseTimelineInput = oneCase.extend({
  since: period.optional().describe("A year, month or day"),
  until: period.optional().describe("Inclusive"),
  types: z.array(sourceType).min(1).optional(),
  evidence_id: name.optional().describe("Only what comes from or concerns this item"),
  hidden: z.boolean().optional().describe("List the hidden events instead"),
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
  ocr: z.literal(true).optional().describe("Read from a picture by OCR"),
});

export const undated = z.object({
  id: z.string().describe("For case_event"),
  event: z.string(),
  source,
  also_in: z.array(z.string()).optional().describe("Other evidence that says or quotes the same, 20 at most"),
  corrected: z.literal(true).optional().describe("A person set its date or wording"),
  hidden: z.literal(true).optional(),
  version: z.string().optional().describe("For case_event. Only an added or corrected event has one"),
  readings: z.array(z.string()).optional().describe("What an ambiguous date may mean"),
});

export const event = z.object({
  date: z.string().describe("ISO 8601, as exact as its source"),
  ...undated.shape,
  amount: z.string().optional(),
  currency: z.string().optional(),
});

export const unread = z.object({
  id: z.string(),
  filename: z.string(),
  reason: z.string(),
  statement: z.literal(true).optional(),
});

export type TimelineRequest = z.output<typeof caseTimelineInput>;
export type TimelineFilter = Pick<TimelineRequest, "since" | "until" | "types" | "evidence_id" | "hidden">;
export type Source = z.input<typeof source>;
export type Undated = z.input<typeof undated>;
export type TimelineEvent = z.input<typeof event>;
export type Unread = z.input<typeof unread>;

export const caseGetOutput = caseDetails.extend({
  version: z.string().describe("For case_update"),
  notes: z
    .array(z.object({ id: z.string(), at: z.string(), by: z.string(), text: z.string(), version: z.string() }))
    .describe("The latest 20, newest first. case_timeline has them all"),
  counts: z.object({
    evidence: z.int(),
    unread: z.int(),
    payments: z.int().describe("Linked"),
    unlinked_payments: z.int(),
  }),
  withheld: z.array(z.string()).describe("The evidence that an export leaves out"),
  evidence: z
    .array(z.object({ id: z.string(), filename: z.string(), sha256: z.string(), text_status: z.string() }))
    .describe("The latest 20"),
});

export type Overview = z.input<typeof caseGetOutput>;

export const caseTimelineOutput = z.object({
  id: z.string(),
  events: z.array(event).describe("Oldest first"),
  ambiguous: z.array(undated).describe("Dates that the text leaves open, such as 03/04/2024. Paged like `events`"),
  unread: z.array(unread).describe("Files whose dates are missing here. Paged like `events`"),
  totals: z.object({ events: z.int(), ambiguous: z.int(), unread: z.int(), hidden: z.int() }),
  next_offset: z.int().nullable(),
});
export type TimelinePage = z.input<typeof caseTimelineOutput>;
