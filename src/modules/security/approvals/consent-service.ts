import { LRUCache } from "lru-cache";
import { type Caller, OWNER } from "../../../core/caller.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Host } from "../../../core/host/host.ts";
import type { Peer } from "../../../core/mcp.ts";
import { isLocalClient, requireOwner } from "../../../core/oversight.ts";
import type { RequestContext } from "../../../core/tool/call.ts";
import { SECOND, unlessAborted, within } from "../../../lib/clock.ts";
import { newId } from "../../../lib/ids.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { Approval, ApprovalDetailCodec, ApprovalQueue } from "./approval-queue.ts";
import { elicitDecision, formFor } from "./elicitation.ts";
import type { GrantStore } from "./grant-store.ts";
import {
  type ApprovalAudit,
  type ConsentContext,
  type ConsentRequest,
  choicesUpTo,
  consentContextOf,
  type Decision,
  fingerprintOf,
  SHARED_PIN,
} from "./request.ts";

function refusal({ summary }: ConsentContext, approval: string): SpineError {
  return new SpineError("denied", `The user did not allow this: ${summary}`, {
    hint: "Do not try it again, or another way, unless the user asks you to.",
    details: { approval },
  });
}

/** Gets a person's consent: from a grant, from an answer in the queue, by a form, or by queueing the request. */
export class ConsentService {
  /** Each listener gets the subject of a queued request as it is approved, inside that transaction. */
  readonly listeners: ((subject: string, person: Caller) => void)[] = [];
  readonly keepers: ((subject: string) => boolean)[] = [];
  readonly #queues = new WeakMap<Peer, Promise<unknown>>();

  constructor(
    private readonly services: Services,
    private readonly queue: ApprovalQueue,
    private readonly grants: GrantStore,
    private readonly audit: ApprovalAudit,
    private readonly notifier: ApprovalNotifier,
    private readonly details: ApprovalDetailCodec,
  ) {}

  /** Asks about one client's calls one at a time, so that a grant for the first can cover the rest of a batch. */
  require(request: ConsentRequest, context: RequestContext): Promise<void> {
    const { peer, signal } = context;
    if (!peer) return this.#obtain(request, context);
    const turn = (this.#queues.get(peer) ?? Promise.resolve()).then(() => this.#obtain(request, context));
    this.#queues.set(
      peer,
      turn.catch(() => undefined),
    );
    return unlessAborted(turn, signal);
  }

  answer(id: string, decision: Decision, person: Caller): Approval {
    return this.services.host.db.transaction(() => {
      const approval = this.queue.waiting(id, person);
      if (decision !== "deny" && approval.subject.startsWith(SHARED_PIN)) requireOwner(person);
      if (!choicesUpTo(approval.widest).includes(decision)) {
        const widest = approval.widest === "once" ? "once" : "once or for the session";
        throw new SpineError("validation", `${id} can be allowed only ${widest}.`, {
          hint: `Run \`spine approve ${id}\`.`,
        });
      }
      this.queue.settle(id, decision === "deny" ? "denied" : "approved");
      // A lasting grant lets the call through by itself, and must leave no approval behind when it is revoked.
      if (decision === "always") this.queue.remove(id);
      this.#decided(id, approval, approval.fingerprint, decision, { via: "queue", by: person.user });
      if (decision !== "deny") for (const listener of this.listeners) listener(approval.subject, person);
      return approval;
    });
  }

  async #obtain(request: ConsentRequest, context: RequestContext): Promise<void> {
    context.signal.throwIfAborted();
    const { host, redactor } = this.services;
    const { db, clock } = host;
    const { caller } = context;
    const ask = consentContextOf(this.services, request, context);
    const granted = [ask.subject, ...(request.wider ?? [])].some((subject) => this.grants.covers({ ...ask, subject }));
    if (granted && !this.queue.hasSubject(ask)) return;
    const fingerprint = fingerprintOf(request, caller);
    const denial = granted ? this.queue.denial(ask, fingerprint) : undefined;
    const covered = granted && !denial;
    const earlier = db.transaction(() => this.#useEarlier(ask, fingerprint, caller, covered));
    if (covered || earlier?.status === "approved") return;
    if (earlier?.status === "denied") throw refusal(ask, earlier.id);
    if (denial && this.queue.stillRefuses(denial)) throw refusal(ask, denial.id);

    const shown = redactor.of(caller.user).known(request.detail);
    const form = formFor(ask, shown, context);
    if (form) {
      const id = earlier?.id ?? newId("apr", clock.now());
      if (!earlier) db.transaction(() => this.#requested(id, ask, request, caller, "form"));
      const decision = await elicitDecision(form, ask, context);
      if (decision) {
        db.transaction(() => {
          this.queue.remove(id);
          if (decision === "deny") this.queue.addDenial(id, ask, fingerprint);
          this.#decided(id, ask, fingerprint, decision, { via: "form", by: ask.user });
        });
        if (decision === "deny") throw refusal(ask, id);
        return;
      }
    }
    if (earlier) throw await this.notifier.announce(ask, earlier.id, caller);
    const stored = await this.details.forDisk(shown);
    const enqueue = (): string => {
      // Another process may have queued it since this one looked.
      const twin = this.queue.claim(ask, fingerprint, caller);
      if (twin) return twin.id;
      const id = this.queue.add(ask, fingerprint, caller, stored);
      this.#requested(id, ask, request, caller, "queue");
      return id;
    };
    throw await this.notifier.announce(ask, db.transaction(enqueue), caller);
  }

  /** Finds the same request in the queue, and uses it up if it is approved, or if a grant covers it. */
  #useEarlier(ask: ConsentContext, fingerprint: string, caller: Caller, covered: boolean): Approval | undefined {
    const earlier = this.queue.claim(ask, fingerprint, caller);
    if (earlier?.status === "approved") {
      this.queue.remove(earlier.id);
      this.audit("approval.used", earlier.id, ask, { client: ask.client, session: ask.session });
    }
    if (earlier?.status === "pending" && covered) this.#settleByGrant(earlier);
    // A denial holds against a model that retries, but a person who repeats a command has changed their mind.
    if (earlier?.status === "denied" && caller.person) this.queue.endRefusal(earlier.id);
    return earlier;
  }

  #requested(id: string, ask: ConsentContext, { family, about }: ConsentRequest, caller: Caller, via: string): void {
    const { client, session } = ask;
    const other = this.queue.unused(ask, caller, family);
    const changed = { ...about, reason: "changed_after_approval", asked_as: id, client, session };
    if (other) this.audit("approval.refused", other, ask, changed);
    this.audit("approval.requested", id, ask, { via, client, session });
  }

  #settleByGrant(waiting: ConsentContext & { id: string }): void {
    this.queue.remove(waiting.id);
    this.audit("approval.granted", waiting.id, waiting, { via: "grant" });
  }

  #decided(id: string, ask: ConsentContext, fingerprint: string, decision: Decision, how: JsonObject): void {
    if (decision !== "deny") this.queue.dropDenials(ask, fingerprint);
    this.audit(decision === "deny" ? "approval.denied" : "approval.granted", id, ask, { decision, ...how });
    if (decision !== "session" && decision !== "always") return;
    const kept = decision === "always" && this.keepers.some((keep) => keep(ask.subject));
    if (!kept) this.grants.add(ask, decision);
    for (const waiting of this.queue.pendingInProject(ask)) {
      const covered = kept ? waiting.subject === ask.subject : this.grants.covers(waiting);
      if (covered && !this.queue.denial(waiting, waiting.fingerprint)) this.#settleByGrant(waiting);
    }
  }
}

export interface Consent {
  /** Resolves once the person has agreed. Otherwise throws `denied` or `approval_required`. */
  require(request: ConsentRequest, context: RequestContext): Promise<void>;
}

const OPEN_TIMEOUT_MS = 5 * SECOND;

/** Brings a queued request to the person's notice, and tells the caller where they can answer it. */
export class ApprovalNotifier {
  /** A model that repeats its call must not bring back a tab that the person has closed. */
  readonly #shown = new LRUCache<string, Promise<boolean>>({ max: 100 });

  constructor(private readonly host: Host) {}

  async announce({ summary }: ConsentContext, approval: string, caller: Caller): Promise<SpineError> {
    const opened =
      isLocalClient(caller) && (await within(this.host.clock, OPEN_TIMEOUT_MS, this.#show(approval, caller)));
    const { publicUrl } = this.host.config.current().config.serve;
    const asMember = `Ask the user to answer on the Approvals page of the hub's dashboard${publicUrl ? `, at ${publicUrl}` : ""}.`;
    const asOwner = opened
      ? `Spine has opened its approvals page in the user's browser (dashboard_open shows it again). Ask them to answer there, or with \`spine approve ${approval}\`.`
      : `Ask the user to answer on Spine's dashboard (dashboard_open, page "approvals"), or to read it with \`spine approvals\` and run \`spine approve ${approval}\`.`;
    return new SpineError("approval_required", `This needs the user's approval: ${summary}`, {
      hint: `${caller.user === OWNER ? asOwner : asMember} Then make exactly the same call again.`,
      details: { approval, ...(opened && { dashboard_opened: true }) },
    });
  }

  #show(approval: string, caller: Caller): Promise<boolean> {
    const { machine, log } = this.host;
    if (!machine) return Promise.resolve(false);
    const shown =
      this.#shown.get(approval) ??
      machine.showDashboard(caller, "approvals", true).catch((error) => {
        log("warn", "The dashboard could not be opened", { error: messageOf(error) });
        return false;
      });
    this.#shown.set(approval, shown);
    return shown;
  }
}
