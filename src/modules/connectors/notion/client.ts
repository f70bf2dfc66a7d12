import { Client, extractNotionId, isFullDatabase, isHTTPResponseError, RequestTimeoutError } from "@notionhq/client";
import { expandWithSecrets, type SecretSource } from "../../../core/config/expand.ts";
import { type ErrorType, SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import { meaningOfStatus } from "../../../core/network/http-status.ts";
import { networkFailure } from "../../../core/network/network-failure.ts";
import { withTimeLimit } from "../../../core/network/time-limit.ts";
import { type Clock, MINUTE, SECOND, sleep } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import { withRetries } from "../../../pipeline/recover.ts";

// Notion's average of three a second, which it lets an integration spend at any pace within a minute.
const PER_MINUTE = 180;

/** Keeps a process within Notion's rate limit, and holds all its requests back while Notion has asked for a wait. */
class NotionRateLimiter {
  /** The times of the latest requests, oldest first. */
  readonly #sent: number[] = [];
  #pausedUntil = 0;

  constructor(private readonly clock: Clock) {}

  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, this.clock.now() + ms);
  }

  /** Waits until a request may be sent, and counts it. */
  async acquire(signal: AbortSignal): Promise<void> {
    for (let wait = this.#wait(); wait > 0; wait = this.#wait()) await sleep(this.clock, wait, signal);
    if (this.#sent.push(this.clock.now()) > PER_MINUTE) this.#sent.shift();
  }

  #wait(): number {
    const freeAt = (this.#sent.at(-PER_MINUTE) ?? -MINUTE) + MINUTE;
    return Math.max(freeAt, this.#pausedUntil) - this.clock.now();
  }
}

/** Makes one request, with Spine's retries. */
export type NotionRequester = <T>(request: (client: Client) => Promise<T>) => Promise<T>;

const REQUEST_MS = MINUTE;
// A query that gave up would lose its rows, and a long call becomes a run, so it can afford to wait.
const MOST_WAITING_MS = 15 * MINUTE;
const HINTS: Partial<Record<ErrorType, string>> = {
  auth: 'Check "notion.token" in config.json.',
  denied: 'The integration needs the capability "Read content".',
  not_found: "Share the database with the integration: in Notion, open its ••• menu, then Connections.",
  unavailable: "Call again in a moment.",
};

const limiters = new WeakMap<Host, NotionRateLimiter>();

/** The typed error for a failed request, decided by its status alone. */
function explain(error: unknown, now: number): SpineError {
  if (RequestTimeoutError.isRequestTimeoutError(error)) return timedOut();
  if (!isHTTPResponseError(error)) return networkFailure(error);
  const { status, message, headers } = error;
  // Notion's 409 is a collision between two of its own transactions, which passes as an outage does.
  const { type, fault } = meaningOfStatus(status === 409 ? 503 : status, headers as Headers, now);
  const said = `Notion answered HTTP ${status}: ${clip(message, 1000)}`;
  return new SpineError(type, said, { hint: HINTS[type], fault, cause: error });
}

function timedOut(): SpineError {
  return new SpineError("timeout", "Notion gave no answer in time.", { fault: { ran: "maybe" } });
}

export async function connect(
  { host, redactor }: Services,
  secrets: SecretSource,
  signal: AbortSignal,
): Promise<NotionRequester> {
  const { notion } = host.config.current().config;
  if (!notion) {
    throw new SpineError("not_configured", '"notion" is not set.', {
      hint: `Store an integration's secret with \`spine secret set notion\`, and add "notion": {"token": "\${secret:notion}"} to Spine's config.json.`,
    });
  }
  const { token, url } = await expandWithSecrets(notion, { env: host.env }, secrets);
  redactor.learn(token);

  // Spine sets the time limit itself, because the library's limit ends with the headers and aborts nothing.
  const attempt = <T>(request: (client: Client) => Promise<T>, timeoutMs: number): Promise<T> =>
    withTimeLimit(host.clock, { ms: timeoutMs, expired: timedOut }, signal, (limited) => {
      const client = new Client({
        auth: token,
        baseUrl: url?.replace(/(\/v1)?\/*$/, ""),
        timeoutMs,
        retry: false,
        logger: () => undefined,
        fetch: (address, init) => host.fetch(address, { ...(init as RequestInit), signal: limited }),
      });
      return request(client).catch((error: unknown) => {
        limited.throwIfAborted();
        throw explain(error, host.clock.now());
      });
    });

  const limiter = limiters.get(host) ?? new NotionRateLimiter(host.clock);
  limiters.set(host, limiter);

  /** Waits as long as Notion asks, which is often longer than the retries of other calls would. */
  async function rateLimited<T>(request: (client: Client) => Promise<T>, timeoutMs: number): Promise<T> {
    for (let waitedMs = 0; ; ) {
      await limiter.acquire(signal);
      try {
        return await attempt(request, timeoutMs);
      } catch (error) {
        const waitMs = (error instanceof SpineError && error.fault?.retryAfterMs) || 0;
        waitedMs += waitMs;
        if (waitMs < SECOND || waitedMs > MOST_WAITING_MS) throw error;
        limiter.pause(waitMs);
      }
    }
  }

  return (request) =>
    withRetries(host.clock, signal, (timeFactor) => rateLimited(request, REQUEST_MS * timeFactor)).catch(
      (error: unknown) => {
        if (!(error instanceof SpineError)) throw error;
        const { type, message, hint, fault } = error;
        const details = fault?.retryAfterMs ? { retry_after_ms: fault.retryAfterMs } : undefined;
        // Each page has had its retries. Without its fault, the call as a whole is not repeated on top of them.
        throw new SpineError(type, message, { hint, details });
      },
    );
}

interface DataSource {
  id: string;
  name: string;
}

export const namesOf = (sources: DataSource[]): string => sources.map(({ name }) => `"${name}"`).join(", ");

async function sourcesWithId(send: NotionRequester, id: string): Promise<DataSource[]> {
  try {
    const database = await send((client) => client.databases.retrieve({ database_id: id }));
    if (isFullDatabase(database)) return database.data_sources;
    throw new SpineError("denied", "The integration may not read this database's content.");
  } catch (error) {
    if (!(error instanceof SpineError) || (error.type !== "not_found" && error.type !== "validation")) throw error;
    // The id may be that of a data source, which looks the same as a database's.
    await send((client) => client.dataSources.retrieve({ data_source_id: id })).catch((second: SpineError) => {
      throw second.type === "not_found" || second.type === "validation" ? error : second;
    });
    return [{ id, name: id }];
  }
}

/** The data sources behind an id or a link, or the one of them that `only` names. */
export async function dataSourcesOf(send: NotionRequester, database: string, only?: string): Promise<DataSource[]> {
  const id = extractNotionId(database);
  if (!id) {
    throw new SpineError("validation", `"${clip(database, 80)}" is neither the id nor the link of a Notion database.`, {
      hint: 'In Notion, open the database and choose "Copy link".',
    });
  }
  const sources = await sourcesWithId(send, id);
  if (only === undefined) return sources;
  const named = sources.filter(
    (source) => source.id === extractNotionId(only) || source.name.toLowerCase() === only.trim().toLowerCase(),
  );
  if (named.length > 0) return named;
  throw new SpineError("not_found", `The database has no data source "${clip(only, 80)}".`, {
    hint: `It has ${namesOf(sources)}.`,
  });
}
