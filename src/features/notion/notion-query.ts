import * as z from "zod";
import type { SecretSource } from "../../core/config/expand.ts";
import { defineTool } from "../../core/define-tool.ts";
import type { Services } from "../../core/feature.ts";
import type { Tool } from "../../core/tool.ts";

const anyObject = z.record(z.string(), z.unknown());

const input = z.object({
  database_id: z.string().min(1).describe("The id or link of a database, or of one of its data sources"),
  filter: anyObject.optional().describe('As Notion takes it: {"property": "Status", "status": {"equals": "Done"}}'),
  sorts: z.array(anyObject).optional().describe('[{"property": "Due", "direction": "ascending"}]'),
  limit: z.int().min(1).max(100_000).default(100),
  data_source: z.string().min(1).optional().describe("The name or id of one. Default: all of the database's"),
});

const output = z.object({
  rows: z.array(
    z.object({
      id: z.string(),
      url: z.string(),
      title: z.string(),
      edited: z.string(),
      values: anyObject,
      data_source: z.string().optional().describe("Its name, where the database has several"),
    }),
  ),
  has_more: z.boolean(),
  incomplete: z.boolean().describe("Notion stopped before `limit` although more rows fit"),
  note: z.string().optional(),
});

export type Query = z.output<typeof input>;
export type QueryResult = z.input<typeof output>;

export function notionQuery(services: Services, secrets: SecretSource): Tool {
  return defineTool({
    name: "notion_query",
    group: "notion",
    description: "Query a Notion database or table. Gives its rows with plain values, filtered and sorted.",
    effect: "read",
    long: true,
    input,
    output,
    examples: [
      {
        database_id: "0123456789abcdef0123456789abcdef",
        filter: { property: "Status", status: { equals: "Done" } },
        limit: 20,
      },
    ],
    handler: async (args, context) => (await import("./query.ts")).query(services, secrets, args, context),
  });
}
