import type { Caller } from "../../../core/caller.ts";
import type { Services } from "../../../core/feature.ts";
import type { ToolRegistry } from "../../../pipeline/tool-registry.ts";
import type { Conversations } from "../conversations/store.ts";
import type { MemoryAccess } from "../memories/access.ts";
import type { ForgetListener } from "../tools/memory-forget.ts";
import type { ConnectionSessions } from "./connection-sessions.ts";
import type { GitStateRecorder } from "./git-state-recorder.ts";
import type { Session } from "./session-table.ts";
import type { SummaryIndexer, SummaryScheduler } from "./summaries.ts";
import type { SessionView } from "./view.ts";

export interface SessionPorts {
  toolRegistry: ToolRegistry;
  memory: MemoryAccess;
  conversations: Conversations;
  /** Called with the ids of erased turns, so that whatever quotes them goes too. */
  forgetting: ForgetListener;
  /** Called inside the transaction that deletes a session. Two users may have sessions of one name. */
  deleting(session: string, user: string): void;
}

/** What the session tools and jobs work with. */
export interface SessionParts extends Services, SessionPorts {
  /** Called with a session's number before each slice of its calls is removed, inside that transaction. */
  removingCalls(session: number): void;
  connections: ConnectionSessions;
  summaries: SummaryIndexer;
  refresh: SummaryScheduler;
  git: GitStateRecorder;
  view(caller: Caller, session: Session): SessionView;
}
