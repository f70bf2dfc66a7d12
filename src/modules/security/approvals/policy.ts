import { bypassesClient } from "../../../core/access.ts";
import { OWNER } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import { CLAUDE_CODE } from "../../../core/known-clients.ts";
import { REDACTED } from "../../../core/redaction/redactor.ts";
import { isForAppsOnly, needsPerson } from "../../../core/tool/tool.ts";
import type { Call, Stage } from "../../../pipeline/stage.ts";
import type { Chronicle } from "../chronicle/index.ts";
import type { Consent } from "./consent-service.ts";
import type { PolicyEvaluator } from "./policy-evaluator.ts";
import type { ConsentRequest } from "./request.ts";
import type { Verdict } from "./rules.ts";

const withReason = (sentence: string, reason?: string): string => (reason ? `${sentence} ${reason}` : sentence);

function requestFor({ tool: { name, upstream }, args }: Call): ConsentRequest {
  // A request is stored while it waits, and the password of a file is never stored.
  const shown = upstream || args.password === undefined ? args : { ...args, password: REDACTED };
  return {
    // With the server's key in it, a grant ends when the entry is pointed elsewhere.
    subject: upstream ? `tool:${upstream.server}__${upstream.name}@${upstream.key}` : `tool:${name}`,
    summary: upstream ? `Run ${name}, on server "${upstream.server}".` : `Run ${name}.`,
    detail: { tool: name, arguments: shown },
    widest: "always",
    about: { tool: name, target: upstream?.server },
  };
}

/** A client's rules do not see a workflow's steps, so a person approves that very workflow's use of a wrapped server. */
function requestForWorkflow(call: Call): ConsentRequest {
  const { tool, caller } = call;
  const { workflow } = caller;
  if (!workflow) {
    throw new SpineError("denied", `${tool.name} is reached only through the client's entry for its server.`, {
      hint: `Call the tool "${tool.upstream?.name}" of the MCP server "${tool.upstream?.server}" directly, if you have it.`,
    });
  }
  const request = requestFor(call);
  const which = workflow.name === null ? "an unsaved workflow" : `the workflow "${workflow.name}"`;
  const summary = `Let ${which} run ${tool.name}, outside the client's own rules for that server.`;
  return { ...request, subject: `workflow:${workflow.digest()}:${request.subject}`, summary };
}

/** Whether a tool that needs a person's confirmation is called by a route on which no client has asked for one. */
function lacksPerson({ tool, caller, peer, nested }: Call): boolean {
  if (!needsPerson(tool)) return false;
  if (nested || caller.workflow) return true;
  // A client knows which calls come from its apps. Only Claude Code honours the mark that asks for confirmation.
  const clientJudges = caller.server || (peer && (isForAppsOnly(tool) || caller.client === CLAUDE_CODE));
  return !clientJudges && !caller.person;
}

/** Gives the request a subject of its own, so that no grant for the tool covers it. */
function askedEachTime(request: ConsentRequest): ConsentRequest {
  const summary = `${request.summary} Its server asks that a person confirm each call.`;
  return { ...request, subject: `person:${request.subject}`, summary, widest: "once" };
}

export function policyStage(
  { host, events }: Services,
  evaluator: PolicyEvaluator,
  consent: Consent,
  chronicle: Chronicle,
  checks: readonly ((call: Call) => void)[],
): Stage {
  function refuse({ tool, caller, report }: Call, { pattern: rule, reason }: Verdict): SpineError {
    const { user, client } = caller;
    const type = "policy.denied";
    const data = { tool: tool.name, rule, client, session: report.session };
    if (chronicle.note({ user, type, data, by: caller })) events.publish(type, data, user);
    const place = caller.platform === "web" ? "the hub's config" : host.config.location;
    return new SpineError("denied", withReason(`${tool.name} is denied by the policy rule "${rule}".`, reason), {
      hint: user === OWNER ? `Only the user can change that, in ${place}.` : "Only the hub's owner can change that.",
      details: { rule },
    });
  }

  return (call, next) => {
    const { tool, caller, report } = call;
    const verdict = evaluator.verdict(caller, tool);
    const { action } = verdict;
    // A wrapper's report is replaced by that of its inner call.
    const warning = tool.indirect ? undefined : evaluator.warningFor(caller);
    if (warning) report.notices.push(warning);
    const bypasses = bypassesClient(caller, tool);
    const unattended = lacksPerson(call);
    if (action === "allow" && !bypasses && !unattended) return next(call);
    if (action === "deny") throw refuse(call, verdict);
    const request = bypasses ? requestForWorkflow(call) : requestFor(call);
    request.summary = withReason(request.summary, verdict.reason);
    for (const check of checks) check(call);
    // The person who would be asked has just made this request on the dashboard. A token limited to some tools does not
    // count, since its holder may have no right to approve.
    if (call.unrecorded && caller.person && caller.access === "admin" && !caller.tools) return next(call);
    return consent.require(unattended ? askedEachTime(request) : request, call).then(() => next(call));
  };
}
