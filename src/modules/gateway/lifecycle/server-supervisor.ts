import { SpineError, toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { type Cancel, MINUTE, SECOND, unlessAborted, within } from "../../../lib/clock.ts";
import type { Connection } from "../connection/connect.ts";
import type { ServerRpcClient } from "../connection/server-rpc-client.ts";
import type { ServerStatistics } from "./server-statistics.ts";

// The first run of an `npx` or `uvx` server downloads it.
const START_MS = 2 * MINUTE;
// A caller hears that it is still starting before its own client gives up on the call.
const CALLER_WAIT_MS = { least: 5 * SECOND, most: 45 * SECOND };
const FIRST_RESTART_MS = 250;
const LONGEST_RESTART_MS = MINUTE;
/** A program that has never answered, and has exited at this many starts, has a fault that waiting will not mend. */
const HOPELESS_STARTS = 2;

function silentFor(ms: number): SpineError {
  return new SpineError("timeout", `It has not answered in the ${Math.round(ms / SECOND)} s since it was started.`, {
    hint: "Call again if it is only slow. Otherwise run its command, or open its address, to see what it waits for.",
    fault: { ran: "no", lasting: true },
  });
}

interface SupervisorHooks {
  /** Connects and makes the connection ready for calls. */
  connect(signal: AbortSignal): Promise<Connection>;
  /** Whether a client still uses the server, so that it should be restarted. */
  wanted(): boolean;
  isProgram: boolean;
  startFailed(error: SpineError): void;
  /** A connection that was in use has ended. */
  ended(connection: Connection): void;
}

/** Keeps one server connected: starts it when needed, and restarts it with back-off while it is wanted. */
export class ServerSupervisor {
  current: Connection | undefined;
  startingSince: number | undefined;
  /** Why it is not running, when that is not by choice. */
  failure: SpineError | undefined;
  restartAt: number | undefined;
  readonly #services: Services;
  readonly #statistics: ServerStatistics;
  readonly #hooks: SupervisorHooks;
  #starting: Promise<Connection> | undefined;
  #attempt: AbortController | undefined;
  #cancelRestart: Cancel | undefined;
  #restartsInARow = 0;
  #hasRun = false;
  #failedStarts = 0;
  #stopped = false;

  constructor(services: Services, statistics: ServerStatistics, hooks: SupervisorHooks) {
    this.#services = services;
    this.#statistics = statistics;
    this.#hooks = hooks;
  }

  /** Rejects with a fault that says the caller's request did not run. */
  ready(): Promise<Connection> {
    if (this.current) return Promise.resolve(this.current);
    this.#starting ??= this.#start().finally(() => {
      this.#starting = this.startingSince = undefined;
    });
    return this.#starting;
  }

  /** Like `ready`, but gives up a limited time after the start began. The start itself goes on. */
  async readyWithin(timeoutMs = CALLER_WAIT_MS.most): Promise<Connection> {
    const { clock } = this.#services.host;
    const ready = this.ready();
    const since = this.startingSince ?? clock.now();
    const waitMs = Math.min(Math.max(timeoutMs, CALLER_WAIT_MS.least), CALLER_WAIT_MS.most);
    const connection = await within(clock, since + waitMs - clock.now(), ready);
    if (!connection) throw this.#statistics.explain(silentFor(clock.now() - since), true);
    return connection;
  }

  /** Resets the back-off and the circuit breaker, because the server has answered. */
  markHealthy(): void {
    this.#restartsInARow = 0;
    this.#statistics.breaker.succeeded();
  }

  /** Drops a connection that has broken or frozen, and schedules a restart. */
  drop(rpcClient: ServerRpcClient, error: SpineError): void {
    if (rpcClient !== this.current?.rpcClient) return;
    this.#end();
    this.#failed(this.#statistics.explain(error, true), this.#statistics.breaker.ticket);
  }

  /** Ends the connection by choice. The next request makes a new one. */
  async disconnect(why: string): Promise<void> {
    this.#clearRestart();
    this.#attempt?.abort(new SpineError("unavailable", why));
    await this.#starting?.catch(() => undefined);
    this.#clearRestart();
    this.failure = undefined;
    await this.#end()?.rpcClient.close(why);
  }

  stop(): Promise<void> {
    this.#stopped = true;
    return this.disconnect("Spine has stopped it.");
  }

  #end(): Connection | undefined {
    const connection = this.current;
    this.current = undefined;
    if (connection) this.#hooks.ended(connection);
    return connection;
  }

  async #start(): Promise<Connection> {
    const { clock } = this.#services.host;
    if (this.#stopped) throw new SpineError("unavailable", "Spine has stopped it.", { fault: { ran: "no" } });
    this.#clearRestart();
    if (this.failure) this.#statistics.restarts++;
    this.startingSince = clock.now();
    const { ticket } = this.#statistics.breaker;
    const attempt = new AbortController();
    this.#attempt = attempt;
    const silence = silentFor(START_MS);
    const cancelLimit = clock.after(START_MS, () => attempt.abort(silence));
    try {
      const connection = await unlessAborted(this.#hooks.connect(attempt.signal), attempt.signal);
      if (connection.rpcClient.lostWith) throw connection.rpcClient.lostWith;
      this.current = connection;
      this.#hasRun = true;
      this.failure = undefined;
      return connection;
    } catch (thrown) {
      const byChoice = attempt.signal.aborted && thrown !== silence;
      attempt.abort();
      const { type, message, hint, details, fault } = toSpineError(thrown);
      const hopeless = !byChoice && this.#hooks.isProgram && !this.#hasRun && ++this.#failedStarts >= HOPELESS_STARTS;
      // A refused handshake must not be reported as an error in the caller's arguments.
      const unsent = new SpineError(
        fault || type === "not_configured" || type === "auth" ? type : "unavailable",
        message,
        {
          hint: fault || type !== "validation" ? hint : undefined,
          details,
          fault: { lasting: !fault && !byChoice, ...fault, ...(hopeless && { lasting: true }), ran: "no" },
        },
      );
      const error = this.#statistics.explain(unsent, true);
      if (!byChoice) {
        this.#hooks.startFailed(error);
        this.#failed(error, ticket);
      }
      throw error;
    } finally {
      cancelLimit();
      this.#attempt = undefined;
    }
  }

  #failed(error: SpineError, ticket: number): void {
    const { clock } = this.#services.host;
    this.failure = error;
    this.#statistics.failed(error, ticket);
    if (this.#stopped || !this.#hooks.wanted()) return;
    const backoff = Math.min(FIRST_RESTART_MS * 2 ** this.#restartsInARow++, LONGEST_RESTART_MS);
    const waitMs = Math.max(
      backoff * (0.8 + 0.2 * Math.random()),
      this.#statistics.breaker.pauseLeftMs,
      error.fault?.retryAfterMs ?? 0,
    );
    this.restartAt = clock.now() + waitMs;
    this.#cancelRestart = clock.after(waitMs, () => void this.ready().catch(() => undefined));
  }

  #clearRestart(): void {
    this.#cancelRestart?.();
    this.restartAt = undefined;
  }
}

const ANSWER_MS = 5 * SECOND;
/** A program is pinged before it is given a call, unless it has only just answered another. */
const QUIET_MS = 5;
const FROZEN = "It had frozen, and was replaced.";

/**
 * Tells a frozen server from a busy one. Many servers answer nothing while they work, so silence counts against one
 * only when no call is in flight, a call has timed out, or its process has been suspended.
 */
export class LivenessProbe {
  /** Requests that the server is working on. */
  inFlight = 0;
  probesAnswered = 0;
  /** Its last probe was refused, or was missed with no call to excuse that. */
  probeFailed = false;
  readonly #supervisor: ServerSupervisor;
  readonly #statistics: ServerStatistics;
  #probing: Promise<void> | undefined;
  #doubt: "none" | "missed a probe" | "timed out" = "none";
  #answersPings = false;

  constructor(supervisor: ServerSupervisor, statistics: ServerStatistics) {
    this.#supervisor = supervisor;
    this.#statistics = statistics;
  }

  connected(rpcClient: ServerRpcClient): void {
    this.#doubt = "none";
    this.probeFailed = false;
    this.#statistics.breaker.trustPings();
    this.#answersPings = rpcClient.envelope !== undefined;
    if (this.#answersPings) return;
    // Some servers ignore pings altogether, which must not pass for being frozen.
    void rpcClient
      .request("ping", {}, { timeoutMs: ANSWER_MS })
      .catch(toSpineError)
      .then((answer) => {
        if (!(answer instanceof SpineError && answer.fault)) this.#answersPings = true;
      });
  }

  timedOut(): void {
    if (!this.#supervisor.current?.rpcClient.channel.unprobed) this.#doubt = "timed out";
  }

  /** Whether a call should wait for `confirm`. A call that was never sent to a dead server is safe to retry. */
  get needsProbe(): boolean {
    const rpcClient = this.#supervisor.current?.rpcClient;
    if (!rpcClient) return false;
    const quiet = this.inFlight === 0 && performance.now() - rpcClient.lastHeard > QUIET_MS;
    return this.#doubt !== "none" || (quiet && this.#answersPings && rpcClient.channel.isSuspended !== undefined);
  }

  /** Waits until the server has answered or has been given up. */
  async confirm(signal: AbortSignal): Promise<void> {
    do await unlessAborted(this.probe(), signal);
    while (this.#doubt !== "none" && this.#supervisor.current);
  }

  probe(): Promise<void> {
    this.#probing ??= this.#probe().finally(() => {
      this.#probing = undefined;
    });
    return this.#probing;
  }

  async #probe(): Promise<void> {
    const rpcClient = this.#supervisor.current?.rpcClient;
    if (!rpcClient || rpcClient.channel.unprobed) return;
    const { ticket } = this.#statistics.breaker;
    const method = rpcClient.envelope ? "server/discover" : this.#answersPings ? "ping" : "tools/list";
    const started = performance.now();
    const error = await rpcClient.request(method, {}, { timeoutMs: ANSWER_MS }).then(() => undefined, toSpineError);
    if (rpcClient !== this.#supervisor.current?.rpcClient) return;
    if (error?.type === "timeout" && rpcClient.lastHeard < started) return this.#judgeSilence(rpcClient);
    this.#doubt = "none";
    this.probeFailed = error?.fault !== undefined && error.type !== "timeout" && error.type !== "rate_limit";
    if (!error?.fault) {
      this.probesAnswered++;
      this.#statistics.latencyMs = performance.now() - started;
      if (this.#statistics.breaker.trustsPings) this.#supervisor.markHealthy();
    } else if (this.probeFailed) {
      this.#statistics.breaker.trustPings();
      this.#statistics.failed(this.#statistics.explain(error, false), ticket);
    }
  }

  async #judgeSilence(rpcClient: ServerRpcClient): Promise<void> {
    const suspended = rpcClient.channel.isSuspended ? await rpcClient.channel.isSuspended() : false;
    // The window itself is silent, as after Ctrl-Z in its client, so the server is not to blame.
    if (suspended === undefined || rpcClient !== this.#supervisor.current?.rpcClient) return;
    const idleTwice = this.#doubt === "missed a probe" && this.inFlight === 0;
    if (this.#doubt !== "timed out" && !idleTwice && !suspended) {
      this.#doubt = "missed a probe";
      this.probeFailed = this.inFlight === 0;
      return;
    }
    this.#doubt = "none";
    this.#supervisor.drop(rpcClient, new SpineError("unavailable", FROZEN, { fault: { ran: "maybe" } }));
    void rpcClient.close(FROZEN);
  }
}
