import * as z from "zod";
import { defineTool } from "../../core/define-tool.ts";
import type { Tool } from "../../core/tool.ts";
import { label } from "./fields.ts";
import type { Save } from "./save.ts";

export function memoryImport(save: Save): Tool {
  return defineTool({
    name: "memory_import",
    description:
      "Import the knowledge graph of the reference MCP memory server (its memory.jsonl or memory.json) as memories. Importing it again adds only what is new.",
    group: "memory",
    effect: "idempotent",
    history: "ids",
    input: z.object({
      content: z.string().describe("The text of the file"),
      scope: label.describe("Default: global, since that server knows no projects"),
    }),
    output: z.object({
      entities: z.int(),
      relations: z.int(),
      imported: z.int().describe("New memories: one for each observation and each relation"),
      duplicates: z.int(),
    }),
    examples: [
      { content: '{"type":"entity","name":"staging","entityType":"server","observations":["Runs Postgres 16"]}' },
    ],
    async handler({ content, scope = "global" }, context) {
      const { factsOf, readGraph } = await import("./graph-file.ts");
      const graph = readGraph(content);
      const facts = factsOf(graph).map((fact) => ({ ...fact, scope }));
      const { created } = await save(context, facts);
      const { entities, relations } = graph;
      return {
        entities: entities.length,
        relations: relations.length,
        imported: created,
        duplicates: facts.length - created,
      };
    },
  });
}
