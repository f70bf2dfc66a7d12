import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import type { CallContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool, UpstreamOrigin } from "../../../core/tool/tool.ts";
import { type Clock, SECOND, within } from "../../../lib/clock.ts";
import { characterBoundary, clip } from "../../../lib/json/json.ts";
import { type BriefingSources, brief, lastWork, type Work, workOf } from "../context/briefing.ts";
import { LastAnswers } from "../context/last-answers.ts";
import type { ContextPorts } from "../context/ports.ts";
import { markShown } from "../context/shown-items.ts";
import { storableText } from "../conversations/filter.ts";
import { chatOfConnection } from "../conversations/session-link.ts";
import type { Session } from "../sessions/session-table.ts";

const JUST_NOW = 10 * SECOND;
const SESSIONS_CHECKED = 5;
const CALLS_CHECKED = 10;

/** The tool's name in Spine, if a client's `mcp__SERVER__TOOL` is one of Spine's, whatever its entry is called. */
function nameInSpine({ toolRegistry }: ContextPorts, caller: Caller, reported: string): string | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(reported) ?? [];
  if (!server || !tool) return undefined;
  const ours =
    /^spine(-hub)?$/i.test(server) ||
    toolRegistry.builtIn(tool) ||
    toolRegistry.upstreams.tools(caller).some(({ name }) => name === tool);
  return ours ? tool : undefined;
}

/** The name in Spine of a wrapped server's tool. Claude Code writes `_` for what a tool's name may not hold. */
function wrappedName({ toolRegistry }: ContextPorts, caller: Caller, reported: string): string | undefined {
  if (!reported.startsWith("mcp__")) return undefined;
  const spelt = ({ server, name }: UpstreamOrigin): string => `mcp__${server}__${name}`.replace(/[^\w-]/g, "_");
  return toolRegistry.upstreams.tools(caller).find(({ upstream }) => upstream?.wrapped && spelt(upstream) === reported)
    ?.name;
}

/** The session in this worktree where Spine has just recorded a call of this tool. */
function sessionOfCall(
  { sessions: { reader } }: ContextPorts,
  caller: Caller,
  tool: string,
  since: number,
): string | undefined {
  return reader
    .list(caller.user, caller.project?.id, SESSIONS_CHECKED)
    .filter(({ folder, used_at }) => used_at >= since && folder === (caller.project?.folder ?? null))
    .find((session) =>
      reader
        .calls(session, session.calls - CALLS_CHECKED, CALLS_CHECKED)
        .some((call) => call.tool === tool && call.at + (call.ms ?? 0) >= since),
    )?.id;
}

/**
 * Records a call of the client's own tool. A call through Spine is recorded already, and shows which session the chat
 * is in.
 */
async function toolUsed(
  ports: ContextPorts,
  clock: Clock,
  { caller, report }: CallContext,
  call: { tool: string; ok: boolean; ms: number | null },
): Promise<void> {
  const { reports } = ports.sessions;
  const ours = nameInSpine(ports, caller, call.tool);
  const name = wrappedName(ports, caller, call.tool) ?? ours;
  const session = name && sessionOfCall(ports, caller, name, clock.now() - JUST_NOW);
  // A server that one client wraps may be direct in this one, so only a record shows that Spine has seen the call.
  if (!ours && !session) return reports.call(caller, report.session, call);
  if (session && session !== report.session) reports.follow(caller, session);
}

const RECAP_CHARS = 12_000;
const TRANSCRIPT_MS = 10_000;
const RECALL_MS = 300;
const RECALL_TOKENS = 20_000;
const LATEST_CHECKED = 200;
// A shorter memory could be an ordinary phrase.
const SHORTEST_QUOTATION = 12;

/** Shortens text in the middle, because a summary opens with its aim and closes with where the work stands. */
function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor(length / 2) - 2;
  return `${text.slice(0, characterBoundary(text, half))}\n…\n${text.slice(characterBoundary(text, text.length - half))}`;
}

/** Keeps the client's summary of a chat, less whatever it repeats from Spine. */
async function keepRecap(
  { host, redactor }: Services,
  { memory, sessions }: ContextPorts,
  context: CallContext,
  summary: string,
): Promise<void> {
  const { caller, report } = context;
  // Claude Code's summary may open with the model's notes to itself.
  let recap = storableText(redactor.of(caller.user).forStorage(summary)).replace(
    /^\s*<analysis>.*?<\/analysis>|<\/?summary>/gs,
    "",
  );
  const known = [
    ...memory.ofSessions(caller.user, [report.session], LATEST_CHECKED, true).memories,
    ...memory.latest(caller, ["decision", "preference", "fact", "note", "interaction"], LATEST_CHECKED),
    ...((await within(host.clock, RECALL_MS, memory.recall(context, clipMiddle(recap, RECAP_CHARS), RECALL_TOKENS))) ??
      []),
  ];
  for (const { content } of known.sort((a, b) => b.content.length - a.content.length)) {
    const quotation = content.trim().replace(/[.!]$/, "");
    if (quotation.length < SHORTEST_QUOTATION) continue;
    for (const form of [quotation, JSON.stringify(quotation).slice(1, -1)])
      recap = recap.replaceAll(form, "[in memory]");
  }
  if (recap.trim()) sessions.reports.recap(caller, report.session, clipMiddle(recap.trim(), RECAP_CHARS));
}

/** The work that a chat is to hear of. One that was resumed or compacted knows its own. */
function workToTell(
  sources: BriefingSources,
  own: Session | undefined,
  { caller, report }: CallContext,
  source?: string,
): Work | undefined {
  if (source === "compact") return undefined;
  const chat = chatOfConnection(caller.connection);
  const conversation = chat === undefined ? undefined : sources.conversations.ofChat(caller, chat);
  if (conversation && sources.conversations.lastTurns(conversation, 1, "assistant").length > 0) return undefined;
  if (!conversation && own?.worked_at) return workOf(sources, caller, own);
  return lastWork(sources, caller, conversation?.session ?? report.session);
}

async function chatStarted(
  { sessions }: ContextPorts,
  sources: BriefingSources,
  context: CallContext,
  source?: string,
): Promise<string> {
  const { caller, report } = context;
  const own = sessions.reader.find(caller.user, report.session);
  const work = workToTell(sources, own, context, source);
  // `/clear` starts a new chat on the same MCP connection, which stays in its session.
  const before = source === "clear" && !own?.worked_at ? sessions.reader.latest(caller, report.session) : undefined;
  const stays = before?.worked_at && before.client === caller.client && before.folder === caller.project?.folder;
  if (stays) sessions.reports.follow(caller, before.id);
  const offerResume = work?.session.id !== (stays ? before.id : report.session);
  const { text, ids } = await brief(sources, caller, work, { offerResume });
  markShown(sources.host, caller, ids);
  return text;
}

export function hookEvent(services: Services, ports: ContextPorts, sources: BriefingSources): Tool {
  const { conversations } = ports;
  const answers = new LastAnswers(services.host.clock, conversations);
  return defineTool({
    name: "hook_event",
    description: "Take in one event from a client's hooks, as `spine hook` does.",
    group: "context",
    effect: "write",
    admin: true,
    history: "none",
    input: z.object({
      event: z.enum(["SessionStart", "UserPromptSubmit", "Stop", "PostToolUse", "PostToolUseFailure", "PostCompact"]),
      source: z.string().optional(),
      prompt: z.string().optional(),
      tool_name: z.string().optional(),
      duration_ms: z.number().nonnegative().optional(),
      compact_summary: z.string().optional(),
    }),
    output: z.object({ context: z.string().describe("Text to add to the model's context; often empty") }),
    examples: [{ event: "SessionStart" }, { event: "PostToolUse", tool_name: "Edit", duration_ms: 12 }],
    async handler({ event, source, prompt = "", tool_name, duration_ms, compact_summary }, context) {
      const { caller, report } = context;
      const chat = chatOfConnection(caller.connection);
      if (chat !== undefined) conversations.noteChat(caller, chat);
      if (event === "SessionStart") {
        await answers.takeIn(caller);
        return { context: await chatStarted(ports, sources, context, source) };
      }
      if (event === "UserPromptSubmit") {
        const { recallForPrompt } = await import("../context/prompt-recall.ts");
        return { context: await recallForPrompt(sources, context, { prompt, chat, session: report.session }) };
      }
      if (event === "Stop") {
        if (chat !== undefined) answers.note(caller, chat);
      } else if (event === "PostCompact") {
        // Only the transcript shows whether the chat held private text, which its recap may retell.
        const isRead = await conversations.catchUp(TRANSCRIPT_MS, true);
        if (isRead && conversations.keepsRecap(caller, chat))
          await keepRecap(services, ports, context, compact_summary ?? "");
      } else if (tool_name) {
        const call = { tool: clip(tool_name, 200), ok: event === "PostToolUse", ms: duration_ms ?? null };
        await toolUsed(ports, services.host.clock, context, call);
      }
      return { context: "" };
    },
  });
}
