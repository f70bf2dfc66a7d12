import { type Caller, OWNER } from "../../../core/caller.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import { keepsHistory, processOf } from "../../../core/host/host.ts";
import { SECOND } from "../../../lib/clock.ts";
import type { SecurityModule } from "../../security/index.ts";
import { conversationList } from "../tools/conversation-list.ts";
import { conversationRead } from "../tools/conversation-read.ts";
import { conversationSync } from "../tools/conversation-sync.ts";
import { ConversationAccess } from "./access.ts";
import { beginPause, endPause, placeOf } from "./marks.ts";
import { chatClientOf } from "./session-link.ts";
import { Conversations } from "./store.ts";
import { ConversationSync } from "./sync.ts";

export type { Conversation, ConversationCall, Turn } from "./rows.ts";
export type { Conversations } from "./store.ts";

const LOOK_EVERY = 30 * SECOND;
/** Jobs run one after another, so a long sync goes on by itself after this. */
const JOB_WAITS = 5 * SECOND;

export interface ConversationsFeature extends Feature {
  store: Conversations;
  /** Learns whether the chat of a client that has just connected is to be kept. */
  connected(caller: Caller): void;
}

/** Builds the store of the clients' chats, its tools, and the job that keeps it up to date. */
export function createConversations(services: Services, { vault, approvals }: SecurityModule): ConversationsFeature {
  const { host } = services;
  const sync = new ConversationSync(services, vault.catchUp);
  const store = new Conversations(host, new ConversationAccess(host, approvals), sync);
  /** The process of each connection that runs with its history off. */
  const paused = new Map<string, string>();

  function attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      host.log("warn", "It could not be noted whether a chat is to be kept", { error: messageOf(error) });
    }
  }

  function connected(caller: Caller): void {
    const client = chatClientOf(caller.client);
    if (!client || caller.token || caller.user !== OWNER) return;
    const { instance, env } = processOf(host, caller);
    if (client === "claude-code" && env.CLAUDE_CODE_SESSION_ID) store.noteChat(caller, env.CLAUDE_CODE_SESSION_ID);
    if (keepsHistory(host)) return;
    // Other clients do not name their chat, and Claude Code names only the first of a window.
    beginPause(host, instance, placeOf(client, caller.project?.id));
    paused.set(caller.connection, instance);
  }

  // A process with its history off would use up the job's turns without reading anything.
  const reads = host.machine && keepsHistory(host);
  return {
    store,
    tools: [
      conversationRead(host, store),
      conversationList(host, store),
      conversationSync(host, store, sync, approvals),
    ],
    jobs: reads
      ? [{ name: "sync-conversations", everyMs: LOOK_EVERY, run: async () => void (await sync.catchUp(JOB_WAITS)) }]
      : [],
    connected: (caller) => attempt(() => connected(caller)),
    disconnected({ connection }) {
      const holder = paused.get(connection);
      if (holder && paused.delete(connection)) attempt(() => endPause(host, holder));
    },
    close: () => sync.close(),
  };
}
