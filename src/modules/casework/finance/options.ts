import * as z from "zod";
import { checkArguments } from "../../../core/tool/arguments.ts";

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** `DD/MM/YYYY`, `DMY` and `day_first` all mean `dmy`. */
function dateOrderOf(value: unknown): unknown {
  if (typeof value !== "string") return value;
  const lower = value.toLowerCase();
  const named = DATE_ORDERS.find((order) => order[0] === /^(day|month|year)/.exec(lower)?.[1]?.[0]);
  return named ?? lower.replace(/[^a-z]/g, "").replace(/(.)\1+/g, "$1");
}

export const name = z.string().trim().min(1).max(200);
export const currencyCode = z
  .string()
  .trim()
  .regex(/^[A-Za-z]{3}$/, "use a three-letter code, such as EUR")
  .toUpperCase();
const column = z.union([name, z.int().min(1)]).optional();

export const importOptions = z.object({
  account: name.optional().describe("Your name for the account. In a source with several, the one to import"),
  case_id: name.optional().describe("Link the payments to this case, and keep the file as evidence there"),
  date_order: z.preprocess(dateOrderOf, z.enum(DATE_ORDERS)).optional().describe("For dates such as 01/02/2027"),
  currency: currencyCode.optional().describe("Where the file names none"),
  decimal_mark: z.enum([".", ","]).optional().describe("For amounts such as 1.234"),
  positive_is: z.enum(["in", "out"]).optional().describe("`out` for a file in which purchases are positive"),
  out_marks: name.optional().describe("The marks of money out in a debit/credit column, with commas between"),
  if_unbalanced: z.enum(["refuse", "import"]).optional().describe("For a file that its own balances contradict"),
  sheet: name.optional(),
  date_column: column.describe("A CSV column's heading, or its number from 1. Likewise the other columns"),
  amount_column: column,
  debit_column: column,
  credit_column: column,
  description_column: column,
});

/** The password is no part of the schema, since the options of a sync are stored. */
export type ImportOptions = z.output<typeof importOptions> & { password?: string };
export type GivenOptions = z.input<typeof importOptions>;

export function optionsOf(given: GivenOptions): ImportOptions {
  return checkArguments("finance_connect", importOptions, given);
}
