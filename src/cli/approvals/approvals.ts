import { createInterface } from "node:readline/promises";
import { toSpineError } from "../../core/errors.ts";
import { inertJson, inertLine } from "../../lib/json/inert.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import type { ApprovalView, Decision } from "../../modules/security/index.ts";
import { withHubClient } from "../hub-client/connect.ts";
import type { HubClient } from "../hub-client/hub-client.ts";
import { type JsonFlag, print, printJson, table, warn } from "../output.ts";

const OUTCOMES: Record<Decision, string> = {
  once: "Allowed once. The client can make the same call again now.",
  session: "Allowed for that session. The client can make the call again now.",
  always: "Allowed from now on. `spine grants` lists and revokes such grants.",
  deny: "Denied.",
};

const KEYS: Record<Decision, string> = { once: "[y]es, once", session: "[s]ession", always: "[a]lways", deny: "[N]o" };

const TYPED = new Map<string, Decision>([
  ["y", "once"],
  ["yes", "once"],
  ["once", "once"],
  ["s", "session"],
  ["session", "session"],
  ["a", "always"],
  ["always", "always"],
]);

function describe({ id, summary, detail, user, client, project, requested_at }: ApprovalView): string {
  const asker = `  Asked by ${client} for ${user}${project ? ` in ${project}` : ""} at ${requested_at}`;
  return [inertLine(`${id}  ${summary}`), inertLine(asker), inertJson(detail).replace(/^/gm, "  ")].join("\n");
}

async function waitingRequests({ call }: HubClient): Promise<ApprovalView[]> {
  return (await call("approval_list")).approvals as ApprovalView[];
}

/** `spine approvals`. */
export function listRequests({ json }: JsonFlag): Promise<void> {
  return withHubClient(async (command) => {
    const approvals = await waitingRequests(command);
    if (json) return print(inertJson({ approvals }));
    if (approvals.length === 0) return print("Nothing is waiting for approval.");
    const how = "Answer with `spine approve ID` (add --session or --always to cover more) or `spine deny ID`.";
    print([...approvals.map(describe), how].join("\n\n"));
  });
}

/** The caller's own run that waits for this request. Not finding one must never stop the answer. */
async function runWaitingFor({ call }: HubClient, id: string): Promise<string | undefined> {
  const { runs } = await call("workflow_runs", { limit: 500 }).catch(() => ({ runs: [] }));
  return (runs as { run: string; approvals?: string[] }[]).find(({ approvals }) => approvals?.includes(id))?.run;
}

function outcomeOf({ detail }: ApprovalView, decision: Decision): string {
  // A sandbox's host is kept in the config, and makes no grant.
  if (decision === "always" && "host" in detail) return "Allowed from now on. The host is in its server's entry.";
  return OUTCOMES[decision];
}

/** `spine approve` and `spine deny`. */
export function answerRequest(id: string, decision: Decision): Promise<void> {
  return withHubClient(async (command) => {
    const run = decision === "deny" ? undefined : await runWaitingFor(command, id);
    const { approval } = await command.call("approval_answer", { id, decision });
    // Making the call again would start a second run.
    const outcome = run
      ? `Allowed. The run goes on by itself: \`spine call workflow_status --run ${run}\` shows how it ends.`
      : outcomeOf(approval as ApprovalView, decision);
    print(`${describe(approval as ApprovalView)}\n${outcome}`);
  });
}

export function denyAll(): Promise<void> {
  return withHubClient(async (command) => {
    const approvals = await waitingRequests(command);
    for (const { id } of approvals) await command.call("approval_answer", { id, decision: "deny" });
    print(`Denied ${approvals.length}.`);
  });
}

/** Puts the request that a command has just caused to the person at the terminal. False if it was not answered. */
export async function askAtTerminal(command: HubClient, id: unknown): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  // On a remote hub, only an admin token may answer.
  const approvals = await waitingRequests(command).catch((error) =>
    toSpineError(error).type === "denied" ? [] : Promise.reject(error),
  );
  const approval = approvals.find((one) => one.id === id);
  if (!approval) return false;
  warn(describe(approval));
  // Without line editing, Ctrl-C stays a signal and ends the command as usual.
  const terminal = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`Allow? ${approval.choices.map((choice) => KEYS[choice]).join(" / ")}: `);
  const { value = "" } = await terminal[Symbol.asyncIterator]().next();
  terminal.close();
  const decision = approval.choices.find((choice) => choice === TYPED.get(value.trim().toLowerCase())) ?? "deny";
  await command.call("approval_answer", { id, decision });
  return true;
}

export function listGrants({ json }: JsonFlag): Promise<void> {
  return withHubClient(async ({ call }) => {
    const result = await call("grant_list");
    if (json) return printJson(result);
    const rows = (result.grants as JsonObject[]).map(({ session: _session, ...row }) => row);
    // Never cut to fit: the id is needed whole.
    print(rows.length > 0 ? table(rows) : "There are no grants.");
  });
}

export function revokeGrant(id: string): Promise<void> {
  return withHubClient(async ({ call }) => print(`Revoked: ${(await call("grant_revoke", { id })).summary}`));
}
