import * as z from "zod";
import type { Caller } from "../../../core/caller.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { defineTool } from "../../../core/tool/define-tool.ts";
import type { Tool } from "../../../core/tool/tool.ts";
import { isoTime } from "../../../lib/clock.ts";
import { oneLine } from "../../../lib/json/json.ts";
import { titleOf } from "../conversations/rows.ts";
import { countFailures, inGroups, rest, sessionsWithCall, wordsOf } from "../sessions/call-search.ts";
import type { SessionParts } from "../sessions/parts.ts";
import { type Session, sessionSizes, sessionsOf, sessionsShownTo } from "../sessions/session-table.ts";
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

/** The title of each session's last conversation, by the session's id. */
function titlesOf({ host, conversations }: SessionParts, caller: Caller, sessions: Session[]): Map<string, string> {
  const all = conversations.ofSession(caller, ...sessions.map(({ id }) => id));
  return new Map(all.map((one) => [one.session, titleOf(host.db, one)]));
}

interface Search {
  project: string | undefined;
  failed: boolean;
  query: string | undefined;
}

/** Those of a group that fit. The words that do not describe a session itself must all be in one of its calls. */
async function fitting(
  parts: SessionParts,
  context: RequestContext,
  group: Session[],
  { failed, query }: Search,
): Promise<Session[]> {
  const [words, titles] = [wordsOf(query), titlesOf(parts, context.caller, group)];
  const byWordsLeft = new Map<string, Session[]>();
  for (const session of group) {
    const about = [session.client, session.project, titles.get(session.id)].join(" ").toLowerCase();
    const left = words.filter((word) => !about.includes(word.toLowerCase())).join(" ");
    byWordsLeft.set(left, [...(byWordsLeft.get(left) ?? []), session]);
  }
  const fit = new Set<string>();
  for (const [left, sessions] of byWordsLeft) {
    const ids =
      left || failed
        ? await sessionsWithCall(parts.host, context, sessions, { failed, query: left })
        : sessions.map(({ id }) => id);
    for (const id of ids) fit.add(id);
  }
  return group.filter(({ id }) => fit.has(id));
}

/** At least the first `count` sessions that fit, if there are so many. */
async function search(parts: SessionParts, context: RequestContext, wanted: Search, count: number): Promise<Session[]> {
  const { host } = parts;
  const { caller, signal } = context;
  const found: Session[] = [];
  for (const group of inGroups(sessionSizes(host.db, caller, wanted.project))) {
    await rest(host, signal);
    found.push(...(await fitting(parts, context, sessionsOf(host.db, caller.user, group), wanted)));
    if (found.length >= count) break;
  }
  return found;
}

export function sessionList(parts: SessionParts): Tool {
  const { host, connections, summaries } = parts;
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
    async handler({ all_projects, failed, query, limit, offset }, context) {
      const { caller, report } = context;
      const project = all_projects ? undefined : caller.project?.id;
      const found =
        failed || query
          ? (await search(parts, context, { project, failed, query }, offset + limit + 1)).slice(offset)
          : sessionsShownTo(host.db, caller, project, limit + 1, offset);
      const page = found.slice(0, limit);
      const titles = titlesOf(parts, caller, page);
      const sessions = page.map((session) => ({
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
        summary: oneLine(
          [titles.get(session.id) ?? [], summaryBody(summaries.notesFor(caller, session))].flat().join(". "),
          200,
        ),
      }));
      return { sessions, next_offset: found.length > limit ? offset + limit : null };
    },
  });
}
