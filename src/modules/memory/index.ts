// Memory: what outlives a conversation. It holds memories and their recall, sessions with their calls and chats, the context
// that a new chat is given, and the LLM client that embeds memories and that later modules also use.

import type { Caller } from "../../core/caller.ts";
import type { Feature, Services } from "../../core/feature.ts";
import { createHook, type Hook } from "../../lib/hook.ts";
import type { Stage } from "../../pipeline/stage.ts";
import type { ToolRegistry } from "../../pipeline/tool-registry.ts";
import type { DiscoveryModule } from "../discovery/index.ts";
import type { SecurityModule } from "../security/index.ts";
import { type Conversations, createConversations } from "./conversations/index.ts";
import { createLlm, type Llm } from "./llm/client.ts";
import { createMemories } from "./memories/index.ts";
import { teamStage } from "./memories/team-stage.ts";
import { idsShownInSession } from "./sessions/call-table.ts";
import { createSessions, type SessionsFeature } from "./sessions/index.ts";
import type { ForgetListener } from "./tools/memory-forget.ts";
import { openaiChat } from "./tools/openai-chat.ts";

export { createContext } from "./context/index.ts";
export { mendConversations } from "./conversations/erasure.ts";
export { clientFormats } from "./conversations/sources.ts";
export type { SyncResult } from "./conversations/sync-pass.ts";
export type { ChatMessage, Llm } from "./llm/client.ts";
export type { MemoryAccess } from "./memories/access.ts";
export { mendMemories, mergeScopes } from "./memories/maintenance.ts";
export type { StoredCall, TrainingCall } from "./sessions/call-table.ts";
export { chatCaller } from "./sessions/connection-sessions.ts";
export type { SessionReader, SessionsFeature } from "./sessions/index.ts";
export type { Session } from "./sessions/session-table.ts";
export { mendSessions } from "./sessions/session-table.ts";

export interface MemoryModule {
  features: Feature[];
  memories: ReturnType<typeof createMemories>;
  sessions: SessionsFeature;
  conversations: Conversations;
  llm: Llm;
  teamStage: Stage;
  connected(caller: Caller): void;
  /** Listeners run inside the transaction that forgets, so that whatever quotes these memories is erased with them. */
  forgetting: Hook<Parameters<ForgetListener>>;
}

interface MemoryModulePorts {
  security: SecurityModule;
  discovery: DiscoveryModule;
  toolRegistry: ToolRegistry;
}

/**
 * Builds the module. Later modules use its `memories`, `sessions` and `llm`.
 *
 * @example
 * const { memories, sessions } = createMemory(services, { security, discovery, toolRegistry });
 * const decisions = memories.latest(caller, ["decision"], 10);
 * const recent = sessions.reader.list(caller.user, caller.project?.id, 5);
 */
export function createMemory(
  services: Services,
  { security, discovery, toolRegistry }: MemoryModulePorts,
): MemoryModule {
  const { longResults } = discovery;
  const forgetting: MemoryModule["forgetting"] = createHook();
  const llm = createLlm(services, security.vault);
  const conversations = createConversations(services, security);
  const memories = createMemories(services, {
    conversations: conversations.store,
    llm,
    forgetting,
    mayRecall: (caller) => toolRegistry.canCallWithoutApproval(caller, "memory_recall"),
    shownIn: (user, session) => idsShownInSession(services.host.db, user, session),
  });
  const sessions = createSessions(services, {
    toolRegistry,
    memory: memories,
    conversations: conversations.store,
    forgetting,
    deleting: (session, user) => longResults.dropOfSession(user, session),
  });
  forgetting.listen((user, memoryIds, sessionIds) => {
    longResults.dropQuotingUserData(user);
    sessions.eraseMessages(user);
    sessions.memoriesForgotten(user, memoryIds, sessionIds);
  });
  return {
    features: [sessions, conversations, memories, { tools: [openaiChat(llm)] }],
    memories,
    sessions,
    conversations: conversations.store,
    llm,
    forgetting,
    teamStage: teamStage(services, toolRegistry),
    connected(caller) {
      sessions.connected(caller);
      conversations.connected(caller);
    },
  };
}
