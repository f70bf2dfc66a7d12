import { OWNER } from "../../../core/caller.ts";
import { messageOf } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import type { TranscriptFile, Transcripts } from "../../../core/host/transcripts.ts";
import { CHAT_CLIENTS } from "../../../core/known-clients.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { VERSION } from "../../../core/version.ts";
import { withLock } from "../../../db/with-lock.ts";
import { MINUTE, SECOND, unlessAborted, within } from "../../../lib/clock.ts";
import { notOnThisHost } from "./access.ts";
import { digestOf, endAbandonedPauses } from "./marks.ts";
import { changedFiles, retryFailed } from "./sources.ts";
import type { SyncResult } from "./sync-pass.ts";

const LOCK = { name: "conversation-sync", ttlMs: 6 * MINUTE };
/** Looking at a file takes a fortieth of this, so that even a burst of recalls spends little on looking. */
const REST_PER_FILE_MS = 0.4;
/** A sync that has run for this long will not end soon, so nobody waits for it. */
const LONG_SYNC = 2 * SECOND;

type Options = Pick<RequestContext, "signal" | "progress">;

/** Runs one sync at a time, on request and in the background. */
export class ConversationSync {
  readonly #closing = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  /** The background sync that has yet to look at the files. */
  #next: Promise<void> | undefined;
  #runningSince: number | undefined;
  #restUntil = 0;

  constructor(
    private readonly services: Services,
    /** Teaches the redactor the vault's values. */
    private readonly learnSecrets: () => Promise<void> | undefined,
  ) {}

  /** Whether the person has agreed to their clients' folders being read. */
  get enabled(): boolean {
    const { host } = this.services;
    return host.machine !== undefined && host.config.current().config.conversations.enabled;
  }

  async transcripts(): Promise<Transcripts> {
    const { machine } = this.services.host;
    if (!machine) throw notOnThisHost();
    return machine.transcripts();
  }

  /** Takes in these files, or else what is new in the clients' folders. */
  run(files: TranscriptFile[] | undefined, { signal, progress }: Options): Promise<SyncResult> {
    const work = this.#enqueue(() => {
      retryFailed(this.services.host.db);
      return this.#sync(files, { signal: AbortSignal.any([signal, this.#closing.signal]), progress });
    });
    return unlessAborted(work, signal);
  }

  /** Takes in what is new, and waits for that at most `ms`. Says whether it got to the end, and never rejects. */
  async catchUp(ms: number, evenIfRecent = false): Promise<boolean> {
    const { host } = this.services;
    if (!this.enabled || !keepsHistory(host)) return true;
    const { signal } = this.#closing;
    const now = performance.now();
    const busy = now - (this.#runningSince ?? now) > LONG_SYNC;
    if (evenIfRecent || now >= this.#restUntil) {
      this.#next ??= this.#enqueue(async () => {
        this.#next = undefined;
        if (this.enabled && !signal.aborted) await this.#sync(undefined, { signal });
      }).catch((error: unknown) => {
        if (!signal.aborted) host.log("warn", "Conversations could not be taken in", { error: messageOf(error) });
      });
    }
    const done = this.#queue.then(() => true);
    return ms > 0 && !busy && ((await within(host.clock, ms, done)) ?? false);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#queue;
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    const turn = this.#queue.then(() => {
      this.#runningSince = performance.now();
      return work().finally(() => {
        this.#runningSince = undefined;
      });
    });
    this.#queue = turn.catch(() => undefined);
    return turn;
  }

  async #sync(given: TranscriptFile[] | undefined, options: Options): Promise<SyncResult> {
    const { host, events } = this.services;
    const { conversations, projects } = host.config.current().config;
    const { excludeClients, folders } = conversations;
    const transcripts = await this.transcripts();
    const clients = CHAT_CLIENTS.filter((client) => !excludeClients.includes(client));
    const files = given?.filter(({ client }) => clients.includes(client)) ?? (await transcripts.find(clients, folders));
    if (!given) this.#restUntil = performance.now() + files.length * REST_PER_FILE_MS;
    const rules = digestOf(VERSION, ...Object.keys(projects).filter((key) => projects[key]?.conversations === false));
    const counts = { files: files.length, read: 0, conversations: 0, turns: 0, calls: 0 };
    const result: SyncResult = { ...counts, unknown: {}, failed: [] };
    endAbandonedPauses(host);
    if (changedFiles(host.db, files, rules).length === 0) return result;

    const { SyncPass } = await import("./sync-pass.ts");
    await this.learnSecrets();
    // Another process may have taken some of them in while this one waited for the lock.
    await withLock(host, LOCK, options.signal, (lock) =>
      new SyncPass(this.services, { ...options, transcripts, rules, lock }, result).run(
        changedFiles(host.db, files, rules),
      ),
    );
    const { turns, calls } = result;
    if (turns + calls > 0) events.publish("conversation.synced", { turns, calls }, OWNER);
    return result;
  }
}
