import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { PRIVATE_KEY_START, REDACTED } from "../../../core/redaction/shapes.ts";
import { type Clock, isoTime, SECOND } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";

const FAILURES_TO_OPEN = 5;
const FIRST_PAUSE_MS = SECOND;
const LONGEST_PAUSE_MS = 30 * SECOND;
const PINGS_DOUBTED_MS = 10 * SECOND;

export type BreakerState = "closed" | "open" | "half_open";

/** Pauses calls to a server that keeps failing, for longer each time, and never for good. */
class CircuitBreaker {
  /** The number of failures in a row. */
  failures = 0;
  /** Read this before an attempt and pass it to `failed`, so that concurrent failures count once. */
  ticket = 0;
  readonly #clock: Clock;
  #pausedUntil = 0;
  #pingsDoubtedUntil = 0;
  /** The tool under which the server last crashed, and how many of the failures in a row were those crashes. */
  #suspect: { subject: string; crashes: number; ticket: number } | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get state(): BreakerState {
    if (this.failures < FAILURES_TO_OPEN) return "closed";
    return this.pauseLeftMs > 0 ? "open" : "half_open";
  }

  get pauseLeftMs(): number {
    if (this.failures < FAILURES_TO_OPEN) return 0;
    const left = this.#pausedUntil - this.#clock.now();
    // More than the longest pause means that the clock was set back.
    return left > 0 && left <= LONGEST_PAUSE_MS ? left : 0;
  }

  succeeded(): void {
    this.failures = 0;
    this.#suspect = undefined;
    this.trustPings();
  }

  /** A server may answer pings while it fails every call, so for a while they say nothing about it. */
  distrustPings(): void {
    this.#pingsDoubtedUntil = Math.max(this.#pausedUntil, this.#clock.now() + PINGS_DOUBTED_MS);
  }

  trustPings(): void {
    this.#pingsDoubtedUntil = 0;
  }

  get trustsPings(): boolean {
    return this.#clock.now() >= this.#pingsDoubtedUntil;
  }

  /** Notes what the server was working on when it crashed. */
  crashedUnder(subject: string, ticket: number): void {
    if (this.#suspect?.ticket === ticket) return;
    const earlier = this.#suspect?.subject === subject ? this.#suspect.crashes : 0;
    this.#suspect = { subject, crashes: earlier + 1, ticket };
  }

  /** One tool that crashes its server every time is no reason to refuse the others. */
  allowsDespitePause(subject: string): boolean {
    return this.#suspect !== undefined && this.#suspect.subject !== subject && this.#suspect.crashes >= this.failures;
  }

  /** Attempts that were in flight together count once: one crash under thirty calls is one failure. */
  failed(ticket: number): void {
    if (ticket !== this.ticket) return;
    this.ticket++;
    this.failures++;
    const pause = FIRST_PAUSE_MS * 2 ** (this.failures - FAILURES_TO_OPEN);
    this.#pausedUntil = this.#clock.now() + Math.min(pause, LONGEST_PAUSE_MS);
  }
}

const LINES_KEPT = 20;
const LINES_IN_ERRORS = 5;
const LINE_CHARS = 400;
/** Node prints these after an error's message, which they would push out of the last lines. */
const AFTER_NODE_ERROR = /^(\s+at .*(:\d+\)?|\))( \{)?|\s+(code|requireStack): .*|\}|Node\.js v[\d.]+)$/;

/** Failures that say the server is unwell, as opposed to refusing this caller. */
const TRIPS_BREAKER = new Set(["timeout", "network", "unavailable"]);

/** Keeps one server's counts, last error, stderr and circuit breaker. */
export class ServerStatistics {
  readonly breaker: CircuitBreaker;
  /** Its last lines on stderr. */
  readonly output: string[] = [];
  lastError: { message: string; at: number } | undefined;
  /** The round trip of its last probe. */
  latencyMs: number | undefined;
  requests = 0;
  faults = 0;
  restarts = 0;
  readonly #services: Services;
  readonly #name: string;
  #inPrivateKey = false;

  constructor(services: Services, name: string) {
    this.#services = services;
    this.#name = name;
    this.breaker = new CircuitBreaker(services.host.clock);
  }

  /** Records a line of the server's stderr, and returns it redacted. */
  recordOutput(line: string): string {
    this.#inPrivateKey &&= /^\s*[A-Za-z\d+/=]*\s*$|^[\w-]+: /.test(line);
    const clean = this.#inPrivateKey ? REDACTED : this.#services.redactor.forStorage(line);
    this.#inPrivateKey ||= PRIVATE_KEY_START.test(line) && !line.includes("-----END");
    const text = clip(clean, LINE_CHARS);
    if (this.output.push(text) > LINES_KEPT) this.output.shift();
    this.#services.host.log("debug", text, { server: this.#name });
    return clean;
  }

  /** Says which server a fault is about and, when its process has ended, what it last printed. */
  explain(error: SpineError, withOutput: boolean): SpineError {
    const lines = withOutput ? this.output.filter((line) => !AFTER_NODE_ERROR.test(line)).slice(-LINES_IN_ERRORS) : [];
    const printed = lines.length > 0 ? ` It printed:\n${lines.join("\n")}` : "";
    const { type, hint, details, fault } = error;
    return new SpineError(type, `Server "${this.#name}": ${error.message}${printed}`, {
      hint,
      details,
      fault,
      cause: error,
    });
  }

  failed(error: SpineError, ticket: number): void {
    const { host, redactor } = this.#services;
    const message = redactor.forStorage(error.message);
    if (message !== this.lastError?.message) host.log("warn", message, { server: this.#name, type: error.type });
    this.lastError = { message, at: host.clock.now() };
    if (TRIPS_BREAKER.has(error.type)) this.breaker.failed(ticket);
  }

  /** Throws while the breaker is open. */
  admit(): void {
    const waitMs = this.breaker.pauseLeftMs;
    if (waitMs === 0) return;
    const next_attempt = isoTime(this.#services.host.clock.now() + waitMs);
    throw new SpineError(
      "unavailable",
      `Paused after ${this.breaker.failures} failures in a row. ${this.lastError?.message}`,
      {
        hint: `Spine tries it again at ${next_attempt}.`,
        details: { next_attempt },
        fault: { ran: "no", retryAfterMs: waitMs, lasting: waitMs > SECOND },
      },
    );
  }
}
