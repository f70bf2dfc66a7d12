import * as z from "zod";
import type { Database } from "../../../core/host/database.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { label } from "../memories/fields.ts";
import { type MemoryRow, selectMemories } from "../memories/rows.ts";
import { findScope, scopeName, scopesOf } from "../memories/scopes.ts";

const PAGE_CHARS = 1_000_000;
const ROWS_AT_ONCE = 100;

/** The next current memories of a scope, oldest first. Spine's own summaries of sessions are left out. */
function pageOf(db: Database, scope: number, after: number): { rows: MemoryRow[]; more: boolean } {
  const rest = "scope = ? AND seq > ? AND replaced_by IS NULL AND summary_of IS NULL ORDER BY seq LIMIT ?";
  const rows: MemoryRow[] = [];
  for (let chars = 0; chars < PAGE_CHARS; ) {
    const next = selectMemories(db, rest, scope, rows.at(-1)?.seq ?? after, ROWS_AT_ONCE);
    rows.push(...next);
    if (next.length < ROWS_AT_ONCE) return { rows, more: false };
    chars += next.reduce((sum, { content }) => sum + content.length, 0);
  }
  return { rows, more: true };
}

export function memoryExport(db: Database): Tool {
  return defineTool({
    name: "memory_export",
    description: "Give the current memories of one scope as Markdown, which memory_import reads back.",
    group: "memory",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input: z.object({
      scope: label.describe("Default: the project, else global"),
      after: z.int().min(0).default(0).describe("An earlier page's `next_after`"),
    }),
    output: z.object({
      markdown: z.string(),
      memories: z.int(),
      scope: z.string(),
      other_scopes: z.array(z.string()),
      next_after: z.int().nullable(),
    }),
    examples: [{}],
    async handler({ scope: given, after }, { caller }) {
      const { markdownOf } = await import("../memories/markdown.ts");
      const scope = scopeName(caller, given);
      const { rows, more } = pageOf(db, findScope(db, caller.user, scope)?.id ?? 0, after);
      return {
        markdown: (after === 0 ? "# Memories\n\n" : "") + rows.map(markdownOf).join(""),
        memories: rows.length,
        scope,
        other_scopes: scopesOf(db, caller.user).filter((name) => name !== scope),
        next_after: more ? (rows.at(-1)?.seq ?? null) : null,
      };
    },
  });
}
