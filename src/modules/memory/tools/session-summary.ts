import * as z from "zod";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { countFailures } from "../sessions/call-search.ts";
import type { SessionParts } from "../sessions/parts.ts";
import { findSession, noSuchSession } from "../sessions/session-table.ts";
import { blankView, sessionView } from "../sessions/view.ts";

export function sessionSummary({ host, git, view }: SessionParts): Tool {
  return defineTool({
    name: "session_summary",
    description: "Summarise a session without resuming it: what was worked on, what failed and what was decided.",
    group: "sessions",
    effect: "read",
    history: "ids",
    input: z.object({ session: z.string().optional().describe("Default: the current one") }),
    aliases: { id: "session", session_id: "session" },
    output: sessionView.extend({
      client: z.string().optional(),
      started_at: z.string().optional(),
      errors: z.int().optional().describe("The calls that failed"),
    }),
    examples: [{}],
    async handler({ session }, { caller, report }) {
      await git.settled();
      const id = session || report.session;
      const found = findSession(host.db, caller.user, id);
      if (!found && id !== report.session) throw noSuchSession(id);
      if (!found) return blankView(id, caller.project?.id);
      const { client, started_at } = found;
      return { ...view(caller, found), client, started_at: isoTime(started_at), errors: countFailures(host.db, found) };
    },
  });
}
