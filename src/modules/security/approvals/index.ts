// Approvals apply the policy to each call, and get a person's consent where a rule or a tool asks for it.

import { bypassesClient } from "../../../core/access.ts";
import type { Caller } from "../../../core/caller.ts";
import type { Feature, Job, Services } from "../../../core/feature.ts";
import { needsPerson, type Tool } from "../../../core/tool/tool.ts";
import { inSlices } from "../../../db/slices.ts";
import { type Cancel, MINUTE } from "../../../lib/clock.ts";
import type { Call, Stage } from "../../../pipeline/stage.ts";
import type { Chronicle } from "../chronicle/index.ts";
import { approvalAnswer } from "../tools/approval-answer.ts";
import { approvalList } from "../tools/approval-list.ts";
import { grantList } from "../tools/grant-list.ts";
import { grantRevoke } from "../tools/grant-revoke.ts";
import { ApprovalDetailCodec, ApprovalQueue, type Encryption } from "./approval-queue.ts";
import { ApprovalNotifier, type Consent, ConsentService } from "./consent-service.ts";
import { GrantStore } from "./grant-store.ts";
import { policyStage } from "./policy.ts";
import { PolicyEvaluator, type ToolLists } from "./policy-evaluator.ts";
import { createAudit } from "./request.ts";
import { ServerNameHistory } from "./server-names.ts";

export interface ApprovalsFeature extends Feature, Consent {
  policy: Stage;
  /** Whether policy refuses the tool outright, so that it should not be offered. */
  isDenied(caller: Caller, tool: Tool): boolean;
  /** Whether policy lets the tool run without asking. */
  isAllowed(caller: Caller, tool: Tool): boolean;
  verdictUnder: PolicyEvaluator["verdictUnder"];
  /** The names that the config's servers have had. */
  serverNames(): ServerNameHistory;
  /** Takes a request that nobody needs any more out of the queue, inside the transaction in progress. */
  withdraw(id: string): void;
  /** Whether a request still waits for an answer. */
  isPending(id: string): boolean;
  /** Runs before policy asks about a call. It throws for one that no answer could let through. */
  beforeAsking(check: (call: Call) => void): void;
  /** Calls the listener with the subject of each queued request as a person approves it, inside that transaction. */
  onApproved(listener: (subject: string, person: Caller) => void): void;
  /** Offers `keep` the subject of each "always". If it stores that answer itself and says so, no grant is made. */
  onAlways(keep: (subject: string) => boolean): void;
}

interface ApprovalsPorts {
  chronicle: Chronicle;
  vault: Encryption;
  tools: ToolLists;
  wrappedServers(): string[];
}

export function createApprovals(services: Services, ports: ApprovalsPorts): ApprovalsFeature {
  const { chronicle, vault, tools, wrappedServers } = ports;
  const { host, events } = services;
  const audit = createAudit(chronicle, events);
  const queue = new ApprovalQueue(host, audit);
  const grants = new GrantStore(host, audit, queue);
  const details = new ApprovalDetailCodec(vault);
  const consentService = new ConsentService(services, queue, grants, audit, new ApprovalNotifier(host), details);
  const evaluator = new PolicyEvaluator(host, tools, new ServerNameHistory(host, wrappedServers));
  const expiry: Job = {
    name: "expire-approvals",
    everyMs: 10 * MINUTE,
    run(lock, signal) {
      lock.commit(() => grants.expire());
      return inSlices(host, lock, signal, () => queue.expire());
    },
  };
  const checks: ((call: Call) => void)[] = [];
  let stopFollowing: Cancel | undefined;
  return {
    tools: [
      approvalList(host.db, queue, details),
      approvalAnswer(host.db, consentService, details),
      grantList(grants),
      grantRevoke(grants),
    ],
    jobs: [expiry],
    require: (request, context) => consentService.require(request, context),
    policy: policyStage(services, evaluator, consentService, chronicle, checks),
    isDenied: (caller, tool) => evaluator.verdict(caller, tool).action === "deny",
    isAllowed: (caller, tool) =>
      evaluator.verdict(caller, tool).action === "allow" && !bypassesClient(caller, tool) && !needsPerson(tool),
    verdictUnder: (...args) => evaluator.verdictUnder(...args),
    serverNames() {
      evaluator.current();
      return evaluator.servers;
    },
    isPending: (id) => queue.isPending(id),
    withdraw: (id) => queue.withdraw(id),
    beforeAsking: (check) => void checks.push(check),
    onAlways: (keep) => void consentService.keepers.push(keep),
    onApproved: (listener) => void consentService.listeners.push(listener),
    start() {
      // Each readable version of the config is stored, even if no call is made under it.
      evaluator.current();
      stopFollowing = host.config.onChange(() => evaluator.current());
    },
    close: () => stopFollowing?.(),
  };
}
