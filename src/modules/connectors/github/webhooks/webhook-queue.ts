import type { TriggerEntry } from "../../../../core/config/schema.ts";
import { errorBody, messageOf, type SpineError, toSpineError } from "../../../../core/errors.ts";
import { type Host, yieldToEventLoop } from "../../../../core/host/host.ts";
import { DAY, isoTime, MINUTE, SECOND } from "../../../../lib/clock.ts";
import { matchesGlob } from "../../../../lib/glob.ts";
import type { JsonObject } from "../../../../lib/json/json.ts";
import type { GithubParts } from "../parts.ts";

const TRIED_FOR = DAY;
const LONGEST_WAIT = 5 * MINUTE;
// GitHub names whoever pushed as the sender of these, though the App that has the check caused them.
const ABOUT_A_CHECK = /^github\.(check_run\.(created|completed)|check_suite\.completed)$/;

interface Delivery {
  id: string;
  type: string;
  at: number;
  data: string;
  state: "queued" | "started";
}

interface Outcome {
  state: Delivery["state"] | "done" | "failed";
  problem?: string;
}

export function triggersOn({ config }: Host, type: string): TriggerEntry[] {
  return config.current().config.triggers.filter(({ on }) => on && matchesGlob(on, type));
}

const triggerKeyOf = (delivery: string): string => `github:${delivery}`;
const isRetryable = (error: SpineError): boolean => errorBody(error).retryable;

/**
 * Starts the triggers of stored deliveries, oldest first. A run's key is its trigger and delivery, so a second process,
 * or a second try after a crash, starts none twice. It then follows the runs, since GitHub sends nothing again by itself.
 */
export class WebhookQueue {
  readonly #closing = new AbortController();
  #working: Promise<void> | undefined;

  constructor(private readonly parts: GithubParts) {}

  wake(): void {
    const { host } = this.parts;
    this.#working ??= this.#work()
      .catch((error: unknown) => host.log("warn", "The webhook queue could not be read", { error: messageOf(error) }))
      .finally(() => {
        this.#working = undefined;
      });
  }

  /** Retries the failed runs of a redelivered webhook, and returns whether there were any. */
  async retryRuns(id: string, type: string): Promise<boolean> {
    const { host, retry } = this.parts;
    return (await Promise.all(triggersOn(host, type).map((entry) => retry(entry, triggerKeyOf(id))))).includes(true);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#working;
  }

  async #work(): Promise<void> {
    const { host } = this.parts;
    const sql = `SELECT id, type, at, data, state FROM github_deliveries WHERE state = ? AND due_at <= ?
      ORDER BY due_at, rowid LIMIT 1`;
    const due = (state: Delivery["state"]): Delivery | undefined => host.db.get(sql, state, host.clock.now());
    while (this.parts.firesTriggers()) {
      // Yielding lets the replies to webhooks go out first.
      await yieldToEventLoop(host);
      const next = this.#closing.signal.aborted ? undefined : (due("queued") ?? due("started"));
      if (!next) return;
      const outcome = await (next.state === "queued" ? this.#start(next) : this.#follow(next));
      if (!this.#closing.signal.aborted) this.#settle(next, outcome);
    }
  }

  async #start(delivery: Delivery): Promise<Outcome> {
    const failures = await this.#fire(delivery).catch((error: unknown) => [toSpineError(error)]);
    const retryable = this.#isRecent(delivery) ? failures.find(isRetryable) : undefined;
    const failure = retryable ?? failures[0];
    return { state: retryable ? "queued" : failure ? "failed" : "started", problem: failure?.message };
  }

  async #follow(delivery: Delivery): Promise<Outcome> {
    const { host, follow } = this.parts;
    const all = (again: boolean): Promise<Awaited<ReturnType<typeof follow>>[]> =>
      Promise.all(triggersOn(host, delivery.type).map((entry) => follow(entry, triggerKeyOf(delivery.id), again)));
    const runs = await all(false);
    const failure = runs.find((run) => typeof run === "object");
    const again = failure && this.#isRecent(delivery) && !this.#isSuperseded(delivery);
    const going = (again ? await all(true) : runs).includes("going");
    return { state: going ? "started" : failure ? "failed" : "done", problem: failure?.message };
  }

  #isRecent({ at }: Delivery): boolean {
    return this.parts.host.clock.now() - at < TRIED_FOR;
  }

  /** Whether the same event has since arrived for another commit, whose work a late retry of this one might undo. */
  #isSuperseded({ id }: Delivery): boolean {
    const subject = (table: string): string => `json_remove(${table}.data, '$.delivery', '$.sha', '$.sender')`;
    const sql = `SELECT 1 FROM github_deliveries own JOIN github_deliveries later ON later.rowid > own.rowid
      WHERE own.id = ? AND later.type = own.type AND later.data ->> 'sha' != own.data ->> 'sha'
      AND ${subject("later")} = ${subject("own")} LIMIT 1`;
    return this.parts.host.db.get(sql, id) !== undefined;
  }

  async #fire({ id, type, at, data: stored }: Delivery): Promise<SpineError[]> {
    const data: JsonObject = JSON.parse(stored);
    const triggers = triggersOn(this.parts.host, type);
    if (triggers.length === 0 || (await this.#isOwn(type, data))) return [];
    const failures: SpineError[] = [];
    for (const entry of triggers) {
      const failure = await this.parts.fire(entry, triggerKeyOf(id), { type, at: isoTime(at), data });
      if (failure) failures.push(failure);
    }
    return failures;
  }

  async #isOwn(type: string, { app: id, sender }: JsonObject): Promise<boolean> {
    const login = String(sender);
    const hasCheck = ABOUT_A_CHECK.test(type);
    if (!hasCheck && !login.endsWith("[bot]")) return false;
    const app = await this.parts.app();
    const { signal } = this.#closing;
    return hasCheck ? id === (await app.id(signal)) : login === (await app.identity(signal)).login;
  }

  #settle({ id, at, state: was }: Delivery, { state, problem: told }: Outcome): void {
    const { host, redactor } = this.parts;
    const now = host.clock.now();
    const problem = told ? redactor.forStorage(told) : null;
    const open = state === "queued" || state === "started";
    const wait = open ? Math.min(Math.max((now - at) / 4, SECOND), LONGEST_WAIT) : 0;
    const sql = "UPDATE github_deliveries SET state = ?, due_at = ?, problem = ? WHERE id = ? AND state = ?";
    host.db.run(sql, state, Math.ceil(now + wait), problem, id, was);
    if (state === "failed") host.log("warn", "A webhook's work was not all done", { delivery: id, problem });
  }
}
