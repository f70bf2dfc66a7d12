import * as z from "zod";
import { periodInput } from "../../../core/tool/period.ts";
import { currencyCode, name } from "./options.ts";

const counts = { imported: z.int(), duplicates: z.int() };
const day = z.string().optional();

export const financeConnectOutput = z.object({
  id: z.string().optional().describe("Of the import"),
  accounts: z.array(z.object({ name: z.string(), currency: z.string().nullable(), from: day, to: day, ...counts })),
  ...counts,
  pending: z.int().describe("Entries left out because they are not booked"),
  replaced: z.string().optional().describe("The earlier import of this file, which was read in another way"),
  evidence_id: z.string().optional(),
  warnings: z.array(z.string()),
});

export type Imported = z.output<typeof financeConnectOutput>;

export const financeReadEvidenceOutput = z.object({
  status: z
    .enum(["imported", "question", "refused", "shown", "not_statement"])
    .describe("`shown`: a picture or some pages of a statement"),
  message: z.string().optional(),
  question: z
    .object({ argument: z.string(), choices: z.array(z.object({ value: z.string(), label: z.string() })).optional() })
    .optional()
    .describe("Call again with the answer as this argument, and with all earlier answers"),
  result: financeConnectOutput.optional(),
});

export type EvidenceOutcome = z.output<typeof financeReadEvidenceOutput>;

const amount = z.union([z.string().trim(), z.number()]).optional();

export const financeQueryInput = z.object({
  account: name.optional(),
  case_id: name.optional(),
  linked: z.boolean().optional().describe("Whether case_payments has linked it to the case"),
  ...periodInput,
  evidence_id: name.optional().describe("Only the payments of this statement"),
  payee: z.string().trim().min(1).max(2000).optional().describe("As group_by `payee` names it"),
  text: name.optional().describe("Words that the description must all hold"),
  min_amount: amount.describe("Inclusive and signed. With direction `out`, a positive bound is a size"),
  max_amount: amount,
  direction: z.enum(["in", "out"]).optional(),
  currency: currencyCode.optional(),
  group_by: z.enum(["day", "month", "year", "account", "payee", "description", "currency"]).optional(),
  order: z.enum(["oldest", "newest"]).default("oldest"),
  limit: z.int().min(0).max(10_000).default(100).describe("Of transactions, and of groups"),
  offset: z.int().min(0).default(0),
});

export const paymentChoice = z
  .strictObject({
    ids: z.array(name).min(1).optional(),
    ...financeQueryInput.omit({ case_id: true, linked: true, group_by: true, order: true, limit: true, offset: true })
      .shape,
    all: z.literal(true).optional(),
  })
  .refine((choice) => Object.keys(choice).length > 0, "Give ids, a payee, a filter, or all: true");

export type PaymentChoice = z.output<typeof paymentChoice>;

const total = z.object({
  currency: z.string().nullable(),
  account: z.string().optional().describe("Where the currency is unknown, each account has its own total"),
  count: z.int(),
  in: z.string(),
  out: z.string(),
  net: z.string(),
});

export const financeQueryOutput = z.object({
  transactions: z.array(
    z.object({
      id: z.string(),
      date: z.string(),
      amount: z.string().describe("An exact decimal, positive for money in"),
      currency: z.string().nullable(),
      payee: z.string(),
      description: z.string(),
      account: z.string(),
      linked: z.boolean().optional().describe("With a case_id"),
    }),
  ),
  count: z.int(),
  totals: z.array(total).describe("For each currency, over all that the filters let through"),
  groups: z.array(total.extend({ key: z.string().nullable() })).optional(),
  group_count: z.int().optional(),
  next_offset: z.int().nullable(),
});

export type Query = z.output<typeof financeQueryInput>;
export type Total = z.output<typeof total>;
export type Answer = z.output<typeof financeQueryOutput>;
