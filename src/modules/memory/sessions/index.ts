import type { Caller } from "../../../core/caller.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Feature, Resource, Services } from "../../../core/feature.ts";
import type { History } from "../../../core/history.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import { groupCommit } from "../../../db/slices.ts";
import { groupBy } from "../../../lib/group-by.ts";
import { createHook, type Hook } from "../../../lib/hook.ts";
import { newId } from "../../../lib/ids.ts";
import { withChatCalls } from "../conversations/training.ts";
import { sessionCalls } from "../tools/session-calls.ts";
import { sessionDelete } from "../tools/session-delete.ts";
import { sessionList } from "../tools/session-list.ts";
import { sessionResume } from "../tools/session-resume.ts";
import { sessionSummary } from "../tools/session-summary.ts";
import {
  countsAsWork,
  eraseMessages,
  idsShownInSession,
  insertCall,
  type NewCall,
  readCalls,
  type StoredCall,
  type TrainingCall,
  type TrainingCalls,
  trainingCalls,
} from "./call-table.ts";
import { ConnectionSessions } from "./connection-sessions.ts";
import { GitStateRecorder } from "./git-state-recorder.ts";
import type { SessionParts, SessionPorts } from "./parts.ts";
import { sessionExpiry } from "./removal.ts";
import {
  createSession,
  findSession,
  latestSession,
  listSessions,
  requireSession,
  type Session,
  sessionsShownTo,
} from "./session-table.ts";
import { SummaryIndexer, SummaryScheduler } from "./summaries.ts";
import { type SessionView, viewSession } from "./view.ts";

/** Reads the history for other modules. */
export interface SessionReader {
  find(user: string, id: string): Session | undefined;
  /** Lists sessions, last used first. Each has its count of calls, so new calls can be counted without reading any. */
  list(user: string, project?: string, limit?: number): Session[];
  /** Returns the session that `session_resume` would pick. */
  latest(caller: Caller, except: string): Session | undefined;
  /** Up to `limit` calls in order, leaving out the first `skip`. */
  calls(session: Session, skip: number, limit: number): StoredCall[];
  view(caller: Caller, session: Session): SessionView;
  /** The ids that its calls of memory tools and the like have returned. */
  idsShown(user: string, id: string): string[];
}

function createReader({ host: { db }, view }: SessionParts): SessionReader {
  return {
    find: (user, id) => findSession(db, user, id),
    list: (user, project, limit) => listSessions(db, user, project, limit),
    latest: (caller, except) => latestSession(db, caller, except),
    calls: (session, skip, limit) => readCalls(db, session, skip, limit),
    view,
    idsShown: (user, id) => idsShownInSession(db, user, id),
  };
}

interface Counter {
  number: number;
  calls: number;
}

/** Stores calls. A commit usually changes three pages: the calls', the session's and the events'. */
function createRecorder(parts: SessionParts): (call: NewCall) => Promise<void> {
  const { host, events, connections, refresh, git } = parts;
  const { db, clock } = host;

  function writeSession(calls: NewCall[]): void {
    const [{ caller, session, at }] = calls as [NewCall];
    const { user } = caller;
    const { number, calls: before } =
      db.get<Counter>("SELECT number, calls FROM sessions WHERE user = ? AND id = ?", user, session) ??
      createSession(parts, caller, session, at);
    let place = before;
    for (const call of calls) {
      const { id, tool, ok, ms, error } = call;
      insertCall(db, number, ++place, call);
      events.publish("call.finished", { id, session, tool, ok, ms, error }, user);
      connections.used(call.caller, session, place === 1);
      git.noteIfDue(call.caller, session);
    }
    const sql = "UPDATE sessions SET calls = ?, used_at = ?, worked_at = coalesce(?, worked_at) WHERE number = ?";
    const now = clock.now();
    db.run(sql, place, now, calls.some(countsAsWork) ? now : null, number);
    refresh.grown(user, session, before, place);
  }

  return groupCommit<NewCall>(host, (calls) => {
    for (const group of groupBy(calls, ({ caller, session }) => `${caller.user}\n${session}`).values())
      writeSession(group);
  });
}

/** Records what a client's hooks report. It does nothing when the history is off. */
interface ClientReports {
  /** Records one of the client's own tool calls, which has just finished. */
  call(caller: Caller, session: string, call: Pick<NewCall, "tool" | "ok" | "ms">): Promise<void>;
  recap(caller: Caller, session: string, text: string): void;
  /** Puts the chat's later reports in this session. */
  follow(caller: Caller, session: string): void;
}

function createClientReports(parts: SessionParts, append: (call: NewCall) => Promise<void>): ClientReports {
  const { host, connections, summaries } = parts;
  const { db, clock } = host;
  if (!keepsHistory(host)) return { call: async () => undefined, recap: () => undefined, follow: () => undefined };
  return {
    call(caller, session, call) {
      const at = clock.now() - Math.round(call.ms ?? 0);
      return append({ ...call, id: newId("call", at), session, caller, at });
    },
    recap(caller, id, text) {
      const recapped = db.transaction(() => {
        const session = findSession(db, caller.user, id) ?? createSession(parts, caller, id, clock.now());
        connections.used(caller, id);
        // A chat that has resumed another project's session must not be retold to that project.
        return session.project === (caller.project?.id ?? null) && summaries.storeRecap(session, text);
      });
      if (recapped) summaries.index(recapped);
    },
    follow: (caller, session) => connections.join(caller, session),
  };
}

const IDS_OFFERED = 200;

/** Decodes the id in a resource URI, since a chosen name may hold any character. A bare `%` stands for itself. */
function unescaped(id: string): string {
  try {
    return decodeURIComponent(id);
  } catch {
    return id;
  }
}

function sessionResource({ host, git, view }: SessionParts): Resource {
  return {
    uri: "spine://sessions/{id}",
    name: "Session",
    description: "A session's summary, last calls, decisions and entities.",
    tool: "session_summary",
    async read({ caller }, id) {
      await git.settled();
      return view(caller, requireSession(host.db, caller.user, unescaped(id)));
    },
    ids: (caller) =>
      sessionsShownTo(host.db, caller, caller.project?.id, IDS_OFFERED).map(({ id }) => encodeURIComponent(id)),
    changedBy: ({ type, data }, id) =>
      (type === "call.finished" || type.startsWith("session.")) && data.session === unescaped(id),
  };
}

export interface SessionsFeature extends Feature {
  history: History;
  reader: SessionReader;
  training: TrainingCalls & {
    /** Adds the calls that only the session's transcripts know, and returns the last `limit`. */
    withChatCalls(session: Session, recorded: TrainingCall[], limit: number): TrainingCall[];
  };
  reports: ClientReports;
  /** Puts the entries of one client window in one session. */
  connected(caller: Caller): void;
  /** Whether two connections are entries of one client window. */
  sameWindow(one: Caller, other: Caller): boolean;
  /** Listeners get a session's number before each slice of its calls is removed, oldest first, in that transaction. */
  removingCalls: Hook<[session: number]>;
  /** Erases the messages of failed calls that may quote what is being erased, inside the transaction in progress. */
  eraseMessages(user: string | undefined): void;
  /** Takes forgotten memories out of the summaries that quote them, inside the transaction in progress. */
  memoriesForgotten(user: string | undefined, memoryIds: string[], sessions: string[]): void;
}

/** Builds the call history, the session tools, and the job that expires sessions. */
export function createSessions(services: Services, ports: SessionPorts): SessionsFeature {
  const { host } = services;
  const connections = new ConnectionSessions(host);
  const summaries = new SummaryIndexer(services, ports.memory, ports.conversations.access);
  const refresh = new SummaryScheduler(host, summaries);
  const git = new GitStateRecorder(host);
  const view: SessionParts["view"] = (caller, session) =>
    viewSession(host.db, summaries, ports.memory, caller, session);
  const removingCalls: SessionsFeature["removingCalls"] = createHook();
  const parts: SessionParts = { ...services, ...ports, removingCalls, connections, summaries, refresh, git, view };
  const append = createRecorder(parts);

  function connected(caller: Caller): void {
    try {
      connections.connected(caller);
    } catch (error) {
      host.log("warn", "This entry could not join its window's session", { error: messageOf(error) });
    }
  }

  function disconnected(caller: Caller): void {
    try {
      const session = connections.disconnect(caller);
      if (session === undefined) return;
      refresh.request(caller.user, session);
      git.note(caller, session);
    } catch (error) {
      host.log("warn", "The end of a session could not be stored", { error: messageOf(error) });
    }
  }

  return {
    history: { sessionFor: (caller) => connections.sessionFor(caller), append },
    reader: createReader(parts),
    training: { ...trainingCalls(host.db), withChatCalls: (...args) => withChatCalls(host, ...args) },
    reports: createClientReports(parts, append),
    removingCalls,
    eraseMessages: (user) => eraseMessages(host.db, user),
    memoriesForgotten: (user, memoryIds, sessions) => summaries.memoriesForgotten(user, memoryIds, sessions),
    tools: [sessionResume(parts), sessionList(parts), sessionSummary(parts), sessionCalls(host), sessionDelete(parts)],
    resources: [sessionResource(parts)],
    jobs: [sessionExpiry(parts)],
    connected,
    sameWindow: (one, other) => connections.sameWindow(one, other),
    disconnected,
    close() {
      refresh.flush();
      return git.settled();
    },
  };
}
