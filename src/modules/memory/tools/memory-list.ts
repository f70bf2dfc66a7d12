import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import type { Database } from "../../../core/host/database.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { clip } from "../../../lib/json/json.ts";
import type { Recalled, RecallQuery } from "../memories/recall/memory-search.ts";
import { memoriesAt, memoryShape, viewOf } from "../memories/rows.ts";
import { hiddenFrom, projectsOf, type Scope, scopesOf, scopesToSearch } from "../memories/scopes.ts";

const PREVIEW_CHARS = 500;
/** Enough for the fields of each match and a passage of it, so that the budget leaves none out. */
const TOKENS_PER_MATCH = 400;

const input = z.object({
  scope: z.string().optional().describe("`*` for all. Default: those that memory_recall covers"),
  query: z.string().optional().describe("Gives the best matches first, as memory_recall does, but no turns of chats"),
  before: z.int().positive().default(Number.MAX_SAFE_INTEGER).describe("An earlier page's `next_before`"),
  offset: z.int().min(0).max(10_000).default(0).describe("With a query: an earlier page's `next_offset`"),
  limit: z.int().min(1).max(500).default(50),
});

const page = z.object({
  memories: z.array(memoryShape),
  next_before: z.int().nullable(),
  next_offset: z.int().nullable(),
});

type Request = z.output<typeof input>;
type Page = z.input<typeof page>;
type Recall = (context: RequestContext, question: RecallQuery) => Promise<Recalled>;

function latest(db: Database, caller: Caller, { scope, before, limit }: Request): Page {
  const hidden = hiddenFrom(db, caller, scope);
  const sql = `SELECT seq FROM memories INDEXED BY memories_by_scope
    WHERE scope = ? AND seq < ? AND replaced_by IS NULL ORDER BY seq DESC LIMIT ?`;
  const latestIn = ({ id }: Scope): number[] =>
    db.all<{ seq: number }>(sql, id, before, limit + 1 + hidden.size).map(({ seq }) => seq);
  const found = scopesToSearch(db, caller, scope)
    .flatMap(latestIn)
    .filter((seq) => !hidden.has(seq));
  const seqs = found.sort((a, b) => b - a).slice(0, limit);
  return {
    memories: memoriesAt(db, seqs)
      .sort((a, b) => b.seq - a.seq)
      .map(viewOf),
    next_before: found.length > limit ? (seqs.at(-1) ?? null) : null,
    next_offset: null,
  };
}

async function matches(recall: Recall, context: RequestContext, request: Request): Promise<Page> {
  const { query = "", scope, offset, limit } = request;
  const end = offset + limit;
  const { memories } = await recall(context, { query, scope, limit: end + 1, maxTokens: (end + 1) * TOKENS_PER_MATCH });
  return {
    memories: memories.slice(offset, end).map(({ score: _score, truncated: _truncated, ...memory }) => memory),
    next_before: null,
    next_offset: memories.length > end ? end : null,
  };
}

export function memoryList(db: Database, recall: Recall): Tool {
  return defineTool({
    name: "memory_list",
    description: "Page through the current memories, last saved first or by a query, and name the scopes.",
    group: "memory",
    effect: "read",
    admin: true,
    forMembers: true,
    history: "none",
    input,
    output: page.extend({
      scopes: z.array(z.string()).describe("Those that hold a memory"),
      projects: z.array(z.string()).describe("Each is the scope of that project's memories, if it has any"),
    }),
    examples: [{}],
    async handler(request, context) {
      const { caller } = context;
      const found = request.query?.trim() ? await matches(recall, context, request) : latest(db, caller, request);
      return {
        ...found,
        memories: found.memories.map((memory) => ({ ...memory, content: clip(memory.content, PREVIEW_CHARS) })),
        scopes: scopesOf(db, caller.user),
        projects: projectsOf(db, caller.user),
      };
    },
  });
}
