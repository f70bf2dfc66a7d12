import * as z from "zod";
import { defineTool } from "../../../core/define-tool.ts";
import { SpineError } from "../../../core/errors.ts";
import { sourceArguments } from "../../../core/source-arguments.ts";
import type { Tool } from "../../../core/tool.ts";
import { importOptions } from "../options.ts";
import type { FinanceParts } from "../parts.ts";

const counts = { imported: z.int(), duplicates: z.int() };
const day = z.string().optional();

const output = z.object({
  id: z.string().optional().describe("Of the import"),
  accounts: z.array(z.object({ name: z.string(), currency: z.string().nullable(), from: day, to: day, ...counts })),
  ...counts,
  pending: z.int().describe("Entries left out because they are not booked"),
  evidence_id: z.string().optional(),
  warnings: z.array(z.string()),
});

export type Imported = z.output<typeof output>;

export function financeConnect(parts: FinanceParts): Tool {
  return defineTool({
    name: "finance_connect",
    description:
      "Import a bank or credit card statement (OFX, QFX, CAMT.053, CSV), or connect a bank through SimpleFIN and fetch its transactions. Overlapping imports add no duplicates.",
    group: "finance",
    effect: "idempotent",
    history: "ids",
    long: true,
    input: z.object({
      provider: z.enum(["file", "simplefin"]),
      ...sourceArguments,
      path: sourceArguments.path.describe("A file"),
      // The encoding also marks it as a file, which no stage of a call alters.
      content: z.string().meta({ contentEncoding: "base64" }).optional().describe("The file as base64, or its text"),
      ...importOptions.shape,
      secret: z
        .string()
        .min(1)
        .optional()
        .describe("The name of the vault secret with a SimpleFIN setup token, never the token. Default: simplefin"),
    }),
    output,
    examples: [
      {
        provider: "file",
        account: "Checking",
        currency: "USD",
        content: "Date,Description,Amount\n2027-01-01,Rent,-1200.00\n2027-01-15,Salary,3100.00\n",
      },
      { provider: "simplefin" },
    ],
    async handler({ provider, path, url, content, filename, upload, secret, ...options }, context) {
      const source = { path, url, content, filename, upload };
      if (provider === "file") return (await import("../import-file.ts")).importSource(parts, source, options, context);
      if (Object.values(source).some((value) => value !== undefined)) {
        throw new SpineError("validation", "simplefin takes no file, URL or token as an argument.", {
          hint: "The user stores the setup token with `spine secret set simplefin`; then call with provider alone.",
        });
      }
      return (await import("../simplefin/sync.ts")).syncBanks(parts, { ...options, secret, full: false }, context);
    },
  });
}
