import * as z from "zod";
import type { CallContext } from "../../core/call.ts";
import { defineTool } from "../../core/define-tool.ts";
import type { Host } from "../../core/host.ts";
import { clip, type JsonObject } from "../../core/json.ts";
import type { Tool } from "../../core/tool.ts";
import type { MemoryView } from "../memory/access.ts";
import { fitLists } from "./fit.ts";
import type { ContextPorts } from "./ports.ts";
import { suggest, suggestion } from "./suggestions.ts";

const TOPIC_CHARS = 1000;
const MEMORIES_SHOWN = 10;
const PREFERENCES_SHOWN = 20;
const QUOTED_CHARS = 600;
const CALLS_LOOKED_BACK = 20;

const remembered = z.object({
  id: z.string(),
  content: z.string(),
  kind: z.string(),
  at: z.string(),
  scope: z.string(),
});

const output = z.object({
  session: z.string(),
  project: z.string().nullable(),
  platform: z.string(),
  git: z
    .object({ branch: z.string().optional(), commit: z.string().optional(), changed: z.array(z.string()) })
    .optional(),
  previous_tool: z.string().nullable(),
  memories: z.array(remembered).describe("Those that fit the query; with none, the latest"),
  preferences: z.array(remembered),
  ecosystem: z.object({ total: z.int(), healthy: z.int(), degraded: z.int(), down: z.int() }),
  credentials_needed: z.array(z.looseObject({ credential_type: z.string(), target: z.string() })),
  next_tools: z.array(z.object({ tool: z.string(), probability: z.number() })),
  suggestions: z.array(suggestion),
});

/** What the caller is about to do, in words to recall by. */
function topicOf(query: string | undefined, tool: string | undefined, args: JsonObject): string {
  const values = Object.values(args)
    .flat()
    .filter((value) => typeof value === "string");
  const words = [query, tool?.replace(/_+/g, " "), ...values.map((value) => value.slice(0, 200))];
  return clip(words.filter(Boolean).join(" ").trim(), TOPIC_CHARS);
}

function previousTool({ sessions: { reader } }: ContextPorts, { caller, report }: CallContext): string | null {
  const session = reader.find(caller.user, report.session);
  const calls = session ? reader.calls(session, session.calls - CALLS_LOOKED_BACK, CALLS_LOOKED_BACK) : [];
  return calls.findLast(({ tool }) => tool !== "context_get")?.tool ?? null;
}

async function recollect(
  { memory }: ContextPorts,
  context: CallContext,
  topic: string,
  maxTokens: number,
): Promise<Recollection> {
  const { caller } = context;
  const shortened = (list: MemoryView[]): MemoryView[] =>
    list.map((one) => ({ ...one, content: clip(one.content, QUOTED_CHARS) }));
  const preferences = shortened(memory.latest(caller, ["preference"], PREFERENCES_SHOWN));
  if (!topic) {
    const memories = shortened(memory.latest(caller, ["decision", "fact", "note"], MEMORIES_SHOWN));
    return { memories, preferences, entities: [] };
  }
  // Half the room, so that a passage cut to the budget still fits beside the other fields.
  const memories = await memory.recall(context, topic, Math.ceil(maxTokens / 2));
  return { memories, preferences, entities: memory.entitiesIn(caller, topic) };
}

interface Recollection {
  memories: MemoryView[];
  preferences: MemoryView[];
  entities: string[];
}

export function contextGet({ machine }: Host, ports: ContextPorts): Tool {
  return defineTool({
    name: "context_get",
    description:
      "Call before starting a task: relevant memories, the user's preferences, git state, service health and suggested next steps.",
    group: "context",
    effect: "read",
    listed: true,
    history: "ids",
    input: z.object({
      query: z.string().optional().describe("The task"),
      tool: z.string().optional().describe("A tool you are about to call"),
      arguments: z.record(z.string(), z.unknown()).optional(),
      max_tokens: z.int().positive().default(2000),
    }),
    output,
    examples: [{}, { query: "prepare the release", max_tokens: 500 }],
    async handler({ query, tool, arguments: args = {}, max_tokens }, context) {
      const { caller, report } = context;
      const topic = topicOf(query, tool, args);
      const folder = caller.project?.folder;
      const [git, recalled, next] = await Promise.all([
        folder ? machine?.gitState(folder) : undefined,
        ports.catalogue.lends(caller, "memory_recall") ? recollect(ports, context, topic, max_tokens) : undefined,
        ports.nextTools(context),
      ]);
      const credentials = tool ? ports.credentialsNeeded(tool, args, context) : [];
      const { memories = [], preferences = [], entities = [] } = recalled ?? {};
      const ecosystem = ports.ecosystem(caller);
      const unwell = ecosystem.degraded + ecosystem.down;
      const suggestions = suggest(ports, context, { query: topic, entities, credentials, unwell });
      const result = {
        session: report.session,
        project: caller.project?.id ?? null,
        platform: caller.platform,
        git,
        previous_tool: previousTool(ports, context),
        memories,
        preferences,
        ecosystem,
        credentials_needed: [...credentials],
        next_tools: [...next],
        suggestions,
      };
      const lists = [
        result.credentials_needed,
        memories,
        preferences,
        suggestions,
        result.next_tools,
        git?.changed ?? [],
      ];
      fitLists(result, lists, max_tokens);
      return result;
    },
  });
}
