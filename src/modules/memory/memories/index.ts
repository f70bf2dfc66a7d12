import type { Caller } from "../../../core/caller.ts";
import type { Feature, Services } from "../../../core/feature.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { resultObject } from "../../../core/tool/result.ts";
import { scrubJob } from "../../../db/scrub.ts";
import { CATCH_UP_MS, type Conversations } from "../conversations/store.ts";
import type { Llm } from "../llm/client.ts";
import { memoryEdit } from "../tools/memory-edit.ts";
import { memoryExport } from "../tools/memory-export.ts";
import { type ForgetListener, memoryForget } from "../tools/memory-forget.ts";
import { memoryGet } from "../tools/memory-get.ts";
import { type ListPath, memoryImport } from "../tools/memory-import.ts";
import { memoryList } from "../tools/memory-list.ts";
import { memoryPersist } from "../tools/memory-persist.ts";
import { DEFAULT_LIMIT, memoryRecall } from "../tools/memory-recall.ts";
import { createMemoryAccess, type MemoryAccess } from "./access.ts";
import { Embedder } from "./embeddings/embedder.ts";
import type { MemorySearch, Recalled, RecallQuery } from "./recall/memory-search.ts";
import { type Save, type ShownIn, save } from "./save.ts";

const BEARING_TOKENS = 2000;

interface MemoryPorts {
  llm: Llm;
  conversations: Conversations;
  forgetting: ForgetListener;
  shownIn: ShownIn;
  /** One who may only save must not be shown earlier memories. */
  mayRecall(caller: Caller): boolean;
}

interface Memories extends Feature, MemoryAccess {
  /** Every tool reads a path through the checks of casework, which is made later and calls this. */
  setListPath(list: ListPath): void;
}

/** Builds the memory tools, and the access to memories that other code uses. */
export function createMemories(services: Services, ports: MemoryPorts): Memories {
  const { host } = services;
  const { llm, conversations } = ports;
  const embedder = new Embedder(host, llm);
  const saveAndEmbed: Save = (context, writes) =>
    save(services, context, writes, ports.shownIn).finally(() => embedder.wake());
  let listPath: ListPath;
  let loading: Promise<MemorySearch> | undefined;
  const recall = async (context: RequestContext, question: RecallQuery): Promise<Recalled> => {
    loading ??= import("./recall/memory-search.ts").then(({ MemorySearch }) => new MemorySearch(host, llm, embedder));
    return (await loading).answer(context, question);
  };
  const forget = memoryForget(services, ports.forgetting, conversations);
  return {
    setListPath(list) {
      listPath = list;
    },
    async forgetScope(user, scope, context) {
      const result = await forget.run({ scope }, { ...context, caller: { ...context.caller, user } });
      return Number(resultObject(result).forgotten);
    },
    ...createMemoryAccess(services),
    recall: async (context, query, maxTokens) =>
      (await recall(context, { query, maxTokens, limit: DEFAULT_LIMIT })).memories,
    async bearingOn(context, query, limit) {
      const { memories } = await recall(context, {
        query,
        maxTokens: BEARING_TOKENS,
        limit: DEFAULT_LIMIT,
        strongOnly: true,
      });
      return memories.filter(({ summary_of }) => !summary_of).slice(0, limit);
    },
    tools: [
      memoryPersist(host.clock, saveAndEmbed, async (caller, ids) =>
        ports.mayRecall(caller) ? (await import("./recall/corrections.ts")).correctedBy(host.db, caller, ids) : [],
      ),
      memoryRecall(host.clock, async (context, question) => {
        await conversations.catchUp(CATCH_UP_MS);
        return recall(context, { ...question, conversations });
      }),
      forget,
      memoryGet(host.db, conversations),
      memoryList(host.db, recall),
      memoryEdit(host.db, saveAndEmbed),
      memoryImport(services, saveAndEmbed, (path, context) => listPath(path, context)),
      memoryExport(host.db),
    ],
    jobs: [scrubJob(host.db), embedder.job],
    close: () => embedder.close(),
  };
}
