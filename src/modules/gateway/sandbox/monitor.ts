import { type Caller, OWNER } from "../../../core/caller.ts";
import { allowsDestination, destinationOf } from "../../../core/config/sandbox.ts";
import { toSpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { keepsHistory } from "../../../core/host/host.ts";
import { REFUSAL_KINDS } from "../../../core/host/sandbox.ts";
import { ownsMachine } from "../../../core/oversight.ts";
import type { CallContext, RequestContext } from "../../../core/tool/call.ts";
import { MINUTE, SECOND } from "../../../lib/clock.ts";
import { inertLine } from "../../../lib/json/inert.ts";
import { clip, type JsonObject } from "../../../lib/json/json.ts";
import type { ApprovalsFeature } from "../../security/index.ts";
import type { PendingRequest } from "../lifecycle/server-clients.ts";
import { ownNameOf, type SandboxSlot, type ServerSpec } from "../lifecycle/specs.ts";
import { type Refusal, RefusalLog } from "./refusal-log.ts";
import { rulesAt } from "./settings.ts";

const SUBJECT = "sandbox-host:";
/** A server that tries one host or file after another must not fill the queue, the disk or the model's context. */
const MOST = { hostsAsked: 10, refusalsAMinute: 40, notices: 5 };
/** How long an answer stands for the connections that a server opens between calls. */
const STANDS_MS = { allowed: MINUTE, refused: SECOND };

/** The entry and the host that an approval's subject is about, if it is one of these. */
export function hostRequestIn(subject: string): (SandboxSlot & { destination: string }) | undefined {
  return subject.startsWith(SUBJECT) ? JSON.parse(subject.slice(SUBJECT.length)) : undefined;
}

/** A member of a team can neither see nor answer the request. */
const adviceToMember = (type: string): string =>
  type === "approval_required"
    ? "Only the hub's owner can allow that, and the request waits for them. Call again once they have answered."
    : "The hub's owner has not allowed that.";

interface MonitorPorts {
  services: Services;
  consent: Pick<ApprovalsFeature, "require">;
  pendingRequests: ReadonlySet<PendingRequest>;
  /** Adds a line to what the server has printed. */
  output(line: string): void;
}

/** Answers the launcher of one running server, and tells of what its sandbox refuses. */
export class SandboxMonitor {
  /** The answers within each call, so that "once" covers all of its connections. */
  readonly #inCalls = new WeakMap<PendingRequest, Map<string, Promise<boolean>>>();
  readonly #betweenCalls = new Map<string, Promise<boolean>>();
  readonly #notAllowed = new Set<string>();
  readonly #logged = new Set<string>();
  #loggedSince = 0;

  constructor(
    private readonly ports: MonitorPorts,
    private readonly spec: ServerSpec,
    private readonly slot: SandboxSlot,
    private readonly opener: Caller,
  ) {}

  /** A new process has an output of its own, which must tell of its refusals again. */
  starting(): void {
    this.#logged.clear();
  }

  /** The rules are read for each connection, so an edit of `network` needs no restart. */
  async connect(params: JsonObject = {}): Promise<{ allowed: boolean }> {
    const { host } = this.ports.services;
    const port = Number(params.port);
    const destination = destinationOf(String(params.host), port);
    if (!destination) return { allowed: false };
    if (allowsDestination(rulesAt(host, this.slot)?.network ?? [], destination, port)) return { allowed: true };
    const call = this.#call();
    const answers = call ? (this.#inCalls.get(call) ?? new Map()) : this.#betweenCalls;
    if (call) this.#inCalls.set(call, answers);
    let answer = answers.get(destination);
    if (!answer) {
      answer = this.#ask(destination, call?.context);
      answers.set(destination, answer);
      if (!call) host.clock.after(STANDS_MS[(await answer) ? "allowed" : "refused"], () => answers.delete(destination));
    }
    return { allowed: await answer };
  }

  /** The server can write such a message too, so it is only ever shown. */
  refused({ kind: given, target }: JsonObject): void {
    const kind = REFUSAL_KINDS.find((one) => one === given);
    const name = ownNameOf(this.spec);
    const command = kind === "read" ? `spine sandbox ${name} --read PATH` : `spine sandbox ${name} --write PATH`;
    const advice = kind === "network" ? "" : `The user can allow that with \`${command}\`.`;
    if (kind) this.#report({ kind, target: String(target) }, advice, this.#call()?.context);
  }

  /** The call that the server is most likely working on. Among several users' calls, that cannot be told. */
  #call(): PendingRequest | undefined {
    const pending = [...this.ports.pendingRequests];
    return new Set(pending.map(({ context }) => context.caller.user)).size === 1 ? pending.at(-1) : undefined;
  }

  async #ask(destination: string, context: RequestContext | undefined): Promise<boolean> {
    const name = ownNameOf(this.spec);
    const refusal = { kind: "network", target: destination } as const;
    if (this.#notAllowed.size >= MOST.hostsAsked && !this.#notAllowed.has(destination)) {
      this.#report(refusal, `The user can allow that with \`spine sandbox ${name} --network HOST\`.`, context);
      return false;
    }
    this.#notAllowed.add(destination);
    const request = {
      subject: SUBJECT + JSON.stringify({ destination, ...this.slot }),
      summary: `Let server "${name}" connect to ${destination} from its sandbox.`,
      detail: { server: name, host: destination },
      widest: "always",
    } as const;
    try {
      await this.ports.consent.require(request, this.#askedThrough(context));
      this.#notAllowed.delete(destination);
      return true;
    } catch (error) {
      const { type, message, hint = "", details } = toSpineError(error);
      const advice = context && context.caller.user !== OWNER ? adviceToMember(type) : `${message} ${hint}`;
      this.#report({ ...refusal, approval: details?.approval as string | undefined }, advice, context);
      return false;
    }
  }

  /** Only the machine's owner may widen a sandbox. Any other request waits in the queue, in the server's own name. */
  #askedThrough(context: RequestContext | undefined): RequestContext {
    const { caller } = context ?? {};
    if (context && caller?.user === OWNER && (!caller.token || ownsMachine(caller))) return context;
    const { platform, project, client } = this.opener;
    const own = { user: OWNER, connection: `sandbox:${this.slot.name}`, stateless: true, person: false };
    return { caller: { ...own, platform, project, client, access: "call" }, signal: new AbortController().signal };
  }

  #report(given: Refusal, advice: string, context: (RequestContext & Partial<CallContext>) | undefined): void {
    const { host, redactor } = this.ports.services;
    const refusal = { ...given, target: clip(inertLine(redactor.forStorage(given.target)), 300) };
    const action = { network: "connect to", write: "write", read: "read" }[refusal.kind];
    const text = `The sandbox did not let server "${this.spec.name}" ${action} ${refusal.target}.`;
    const report = context?.report;
    if (report) report.cacheable = false;
    const notice = `Note: ${text} ${advice}`.trim();
    if (report && report.notices.length < MOST.notices && !report.notices.includes(notice)) report.notices.push(notice);

    if (host.clock.now() - this.#loggedSince > MINUTE) {
      this.#logged.clear();
      this.#loggedSince = host.clock.now();
    }
    if (this.#logged.has(text) || this.#logged.size >= MOST.refusalsAMinute) return;
    this.#logged.add(text);
    this.ports.output(text);
    // A path or a host may come from a call's arguments.
    if (keepsHistory(host) && this.spec.entry.history !== "names")
      new RefusalLog(host).add(ownNameOf(this.spec), refusal);
  }
}
