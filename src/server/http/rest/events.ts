import { mayUse } from "../../../core/access.ts";
import type { Caller } from "../../../core/caller.ts";
import { errorBody, SpineError } from "../../../core/errors.ts";
import type { SpineEvent } from "../../../core/events.ts";
import { yieldToEventLoop } from "../../../core/host/host.ts";
import { MB } from "../../../core/limits.ts";
import { visibleUser } from "../../../core/oversight.ts";
import type { Hub } from "../../../hub.ts";
import { type Cancel, isoTime } from "../../../lib/clock.ts";
import { matchesAny } from "../../../lib/glob.ts";
import { findRun, isVisible } from "../../../modules/workflows/index.ts";
import { type Requester, restCaller } from "../callers.ts";
import { EventStream, frameOf } from "../event-stream.ts";
import type { HttpParts } from "../parts.ts";
import { globsIn } from "./tools.ts";

/** Maps the first word of an event's type to the read-only tool that shows the same data. */
const SHOWN_BY = new Map([
  ["config", "config_read"],
  ["session", "session_list"],
  ["memory", "memory_recall"],
  ["service", "services_status"],
  ["pattern", "neural_patterns"],
  ["workflow", "workflow_status"],
  ["credential", "credential_audit"],
  ["case", "case_list"],
  ["identity", "identity_get"],
  ["evidence", "evidence_search"],
  ["finance", "finance_query"],
  ["github", "github_pull_get"],
  ["user", "user_list"],
]);

/** An event is for its own user, and then only if the token could learn the same from a tool. */
function mayReceive({ toolRegistry, services }: Hub, caller: Caller, { type, user, data }: SpineEvent): boolean {
  const [topic = ""] = type.split(".");
  if ((user ?? caller.user) !== caller.user) {
    // The owner also answers other users' requests.
    const list =
      topic === "approval" && visibleUser(caller) === null ? toolRegistry.builtIn("approval_list") : undefined;
    return list !== undefined && mayUse(caller, list);
  }
  if (topic === "call") return !caller.tools || matchesAny(caller.tools, String(data.tool));
  if (caller.tools && topic === "workflow" && data.run) {
    const run = findRun(services.host.db, String(data.run));
    if (!run || !isVisible(caller, run)) return false;
  }
  const tool = toolRegistry.builtIn(SHOWN_BY.get(topic) ?? "");
  if (tool) return mayUse(caller, tool);
  // Any other topic is kept from a token that is limited to some tools, and tokens' own from all but admins.
  return !caller.tools && (topic !== "token" || caller.access === "admin");
}

/** How soon another process's events are noticed. */
const POLL_MS = 10;
const PAGE = 500;
/** A reader that falls further behind is cut off. It loses nothing, since it can resume. */
const MAX_BACKLOG_BYTES = 2 * MB;

type Reader = (event: SpineEvent) => void;

/** A live event is written out once, however many read it. */
const frames = new WeakMap<SpineEvent, Uint8Array>();

function sharedFrame(event: SpineEvent): Uint8Array {
  const { id, type, at, data } = event;
  const frame = frames.get(event) ?? frameOf(type, JSON.stringify({ id, type, at: isoTime(at), data }), id);
  frames.set(event, frame);
  return frame;
}

function resumePoint(request: Request, query: URLSearchParams): number | undefined {
  const given = request.headers.get("last-event-id") || query.get("after");
  if (!given) return undefined;
  if (/^\d{1,15}$/.test(given)) return Number(given);
  throw new SpineError("validation", "Last-Event-ID must be the id of an event.", {
    hint: "0 gives all that are kept.",
  });
}

/** Serves `/api/events`. All readers share one subscription, which lasts only while there are any. */
export class EventFeed {
  readonly #parts: HttpParts;
  readonly #readers = new Set<Reader>();
  #unsubscribe: Cancel | undefined;

  constructor(parts: HttpParts) {
    this.#parts = parts;
  }

  open(requester: Requester): Response {
    const { hub, open } = this.#parts;
    const { host } = hub.services;
    const query = new URL(requester.request.url).searchParams;
    const types = globsIn(query, "types") ?? ["*"];
    const caller = restCaller(requester);
    const newest = hub.services.events.newestId();
    const asked = resumePoint(requester.request, query) ?? newest;
    let last = Math.min(asked, newest);
    let live = false;

    const send: Reader = (event) => {
      const { id, type } = event;
      if (id > last + 1 && last > 0) gap();
      last = id;
      if (matchesAny(types, type) && mayReceive(hub, caller, event)) stream.write(sharedFrame(event));
    };
    const gap = (): void => stream.send("stream.gap", JSON.stringify({ type: "stream.gap" }));
    const end = (reason: SpineError): void => {
      if (reason.type === "auth")
        stream.send("stream.ended", JSON.stringify({ type: "stream.ended", error: errorBody(reason) }));
      stream.close();
    };
    const release = open.hold(requester, { kind: "stream", isBusy: () => false, end });
    const leave = this.#join((event) => live && event.id > last && send(event));
    const stream = new EventStream(host, {
      headers: { "Spine-Last-Event-Id": String(newest) },
      maxBacklog: MAX_BACKLOG_BYTES,
      closed() {
        release();
        leave();
      },
    });
    stream.write(": connected\n\n");
    if (asked > newest) gap();

    // Stored events go out as fast as the reader takes them. A short page means that the live ones follow on.
    const catchUp = async (): Promise<void> => {
      while (stream.isOpen && !live) {
        const page = hub.services.events.after(last, PAGE);
        page.forEach(send);
        live = page.length < PAGE;
        if (!live) await stream.drained().then(() => yieldToEventLoop(host));
      }
    };
    catchUp().catch(() => stream.close());
    return stream.response;
  }

  #join(reader: Reader): Cancel {
    this.#readers.add(reader);
    this.#unsubscribe ??= this.#parts.hub.services.events.subscribe((event) => {
      for (const one of this.#readers) one(event);
    }, POLL_MS);
    return () => {
      if (!this.#readers.delete(reader) || this.#readers.size > 0) return;
      this.#unsubscribe?.();
      this.#unsubscribe = undefined;
    };
  }
}
