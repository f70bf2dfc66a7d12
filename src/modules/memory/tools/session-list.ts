import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { oneLine } from "../../../lib/json/json.ts";
import { titleOf } from "../conversations/rows.ts";
import { countFailures, findCalls, mayReadContents, unhurried, wordsOf } from "../sessions/call-search.ts";
import type { SessionParts } from "../sessions/parts.ts";
import { type Session, sessionsShownTo } from "../sessions/session-table.ts";
import { summaryBody } from "../sessions/summary-text.ts";

const entry = z.object({
  id: z.string(),
  project: z.string().nullable(),
  client: z.string(),
  platform: z.string(),
  started_at: z.string(),
  used_at: z.string(),
  calls: z.int(),
  errors: z.int().describe("The calls that failed"),
  current: z.boolean(),
  live: z.boolean().describe("A client is still in it"),
  summary: z.string().describe("Its start; session_summary has the whole"),
});

export function sessionList({ host, connections, conversations, summaries }: SessionParts): Tool {
  return defineTool({
    name: "session_list",
    description: "List earlier sessions (the history of chats and their tool calls), last used first.",
    group: "sessions",
    effect: "read",
    history: "names",
    input: z.object({
      all_projects: z.boolean().default(false),
      failed: z.boolean().default(false).describe("Only those with a call that failed"),
      query: z.string().optional().describe("Words in its client, project or title, or in one of its calls"),
      limit: z.int().min(1).max(1000).default(20),
      offset: z.int().nonnegative().default(0),
    }),
    output: z.object({ sessions: z.array(entry), next_offset: z.int().nullable() }),
    examples: [{}, { all_projects: true, limit: 5 }],
    async handler({ all_projects, failed, query, limit, offset }, { caller, report, signal }) {
      const project = all_projects ? undefined : caller.project?.id;
      const titles = (id: string): string[] =>
        conversations
          .ofSession(caller, id)
          .slice(-1)
          .map((one) => titleOf(host.db, one));
      const fits = (session: Session): boolean => {
        if (failed && countFailures(host.db, session) === 0) return false;
        const about = [session.client, session.project, ...titles(session.id)].join(" ").toLowerCase();
        const rest = wordsOf(query).filter((word) => !about.includes(word.toLowerCase()));
        const filter = { failed, query: rest.join(" "), readsContents: mayReadContents(caller) };
        return rest.length === 0 || findCalls(host.db, session, filter, 1).length > 0;
      };
      const search = async (): Promise<Session[]> => {
        const fitting: Session[] = [];
        for await (const session of unhurried(host, sessionsShownTo(host.db, caller, project, -1), signal))
          if (fits(session) && fitting.push(session) > offset + limit) break;
        return fitting.slice(offset);
      };
      const found = failed || query ? await search() : sessionsShownTo(host.db, caller, project, limit + 1, offset);
      const sessions = found.slice(0, limit).map((session) => ({
        id: session.id,
        project: session.project,
        client: session.client,
        platform: session.platform,
        started_at: isoTime(session.started_at),
        used_at: isoTime(session.used_at),
        calls: session.calls,
        errors: countFailures(host.db, session),
        current: session.id === report.session,
        live: connections.isLive(session),
        summary: oneLine([...titles(session.id), ...summaryBody(summaries.notesFor(caller, session))].join(". "), 200),
      }));
      return { sessions, next_offset: found.length > limit ? offset + limit : null };
    },
  });
}
