import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import { periodInput } from "../../../core/period.ts";
import type { Tool } from "../../../core/tool.ts";
import { currencyCode, name } from "../options.ts";
import type { FinanceParts } from "../parts.ts";

const amount = z.union([z.string().trim(), z.number()]).optional();

const input = z.object({
  account: name.optional(),
  case_id: name.optional(),
  ...periodInput,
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

const total = z.object({
  currency: z.string().nullable(),
  account: z.string().optional().describe("Where the currency is unknown, each account has its own total"),
  count: z.int(),
  in: z.string(),
  out: z.string(),
  net: z.string(),
});

const output = z.object({
  transactions: z.array(
    z.object({
      id: z.string(),
      date: z.string(),
      amount: z.string().describe("An exact decimal, positive for money in"),
      currency: z.string().nullable(),
      description: z.string(),
      account: z.string(),
    }),
  ),
  count: z.int(),
  totals: z.array(total).describe("For each currency, over all that the filters let through"),
  groups: z.array(total.extend({ key: z.string().nullable() })).optional(),
  group_count: z.int().optional(),
  next_offset: z.int().nullable(),
});

export type Query = z.output<typeof input>;
export type Total = z.output<typeof total>;
export type Answer = z.output<typeof output>;

export function financeQuery(parts: FinanceParts): Tool {
  return defineTool({
    name: "finance_query",
    description:
      "Find imported bank transactions and total them exactly: payments, spending and income by date, payee, amount, account or case.",
    group: "finance",
    effect: "read",
    history: "ids",
    input,
    output,
    examples: [
      { text: "rent", since: "2027-01-01" },
      { direction: "out", min_amount: "100", group_by: "month" },
    ],
    handler: async (args, context) => (await import("../query/index.ts")).query(parts, args, context),
  });
}
