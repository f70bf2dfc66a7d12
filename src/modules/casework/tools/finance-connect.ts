import * as z from "zod";
import { SpineError } from "../../../core/errors.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import { sourceArguments } from "../../../core/tool/source-arguments.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { password } from "../evidence/schemas.ts";
import { importOptions } from "../finance/options.ts";
import type { FinanceParts } from "../finance/parts.ts";
import { financeConnectOutput } from "../finance/schemas.ts";

export function financeConnect(parts: FinanceParts): Tool {
  return defineTool({
    name: "finance_connect",
    description:
      "Import a bank or credit card statement (CSV, Excel, PDF, OFX, QIF, MT940, CAMT.053), or connect a bank through SimpleFIN and fetch its transactions. Overlapping imports add no duplicates, and the same file with other options replaces its earlier import.",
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
      password: password.describe("Of a locked PDF. It is not stored"),
      secret: z
        .string()
        .min(1)
        .optional()
        .describe("The name of the vault secret with a SimpleFIN setup token, never the token. Default: simplefin"),
    }),
    output: financeConnectOutput,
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
      if (provider === "file")
        return (await import("../finance/import-file.ts")).importSource(parts, source, options, context);
      if (Object.values(source).some((value) => value !== undefined)) {
        throw new SpineError("validation", "simplefin takes no file, URL or token as an argument.", {
          hint: "The user stores the setup token with `spine secret set simplefin`; then call with provider alone.",
        });
      }
      return (await import("../finance/simplefin/sync.ts")).syncBanks(
        parts,
        { ...options, secret, full: false },
        context,
      );
    },
  });
}
