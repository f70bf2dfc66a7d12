import * as z from "zod";
import type { CallContext } from "../../core/call.ts";
import { defineTool } from "../../core/define-tool.ts";
import type { Services } from "../../core/feature.ts";
import { clip } from "../../core/json.ts";
import type { Tool } from "../../core/tool.ts";
import { briefing } from "./briefing.ts";
import { toolUsed } from "./hook-calls.ts";
import { keepRecap } from "./hook-recap.ts";
import type { ContextPorts } from "./ports.ts";

function chatStarted(ports: ContextPorts, { caller, report }: CallContext, source: string | undefined): string {
  // The client has just written its own account of this session.
  if (source === "compact") return briefing(ports, caller, undefined);
  const { reader, reports } = ports.sessions;
  const own = reader.find(caller.user, report.session);
  if (own?.worked_at) return briefing(ports, caller, own);
  const latest = reader.latest(caller, report.session);
  if (!latest?.worked_at) return briefing(ports, caller, undefined);
  const text = briefing(ports, caller, latest);
  // `/clear` starts a new chat on the same MCP connection, which stays in its session.
  if (source === "clear" && latest.client === caller.client && latest.folder === caller.project?.folder) {
    reports.follow(caller, latest.id);
    return text;
  }
  return `${text}\nTo continue that session, call Spine's session_resume with ${JSON.stringify({ session: latest.id })}.`;
}

export function hookEvent(services: Services, ports: ContextPorts): Tool {
  return defineTool({
    name: "hook_event",
    description: "Take in one event from a client's hooks, as `spine hook` does.",
    group: "context",
    effect: "write",
    admin: true,
    history: "none",
    input: z.object({
      event: z.enum(["SessionStart", "PostToolUse", "PostToolUseFailure", "PostCompact"]),
      source: z.string().optional(),
      tool_name: z.string().optional(),
      duration_ms: z.number().nonnegative().optional(),
      compact_summary: z.string().optional(),
    }),
    output: z.object({ context: z.string().describe("Text to add to the model's context; often empty") }),
    examples: [{ event: "SessionStart" }, { event: "PostToolUse", tool_name: "Edit", duration_ms: 12 }],
    async handler({ event, source, tool_name, duration_ms, compact_summary }, context) {
      if (event === "SessionStart") return { context: chatStarted(ports, context, source) };
      if (event === "PostCompact") await keepRecap(services, ports, context, compact_summary ?? "");
      else if (tool_name) {
        const call = { tool: clip(tool_name, 200), ok: event === "PostToolUse", ms: duration_ms ?? null };
        await toolUsed(ports, services.host.clock, context, call);
      }
      return { context: "" };
    },
  });
}
