import type { VNode } from "preact";
import { inertJson, inertLine } from "../../../src/lib/json/inert.ts";
import { may, me } from "../../api/account.ts";
import { call } from "../../api/request.ts";
import { type Loading, useTool } from "../../api/use-data.ts";
import { href } from "../../state/route.ts";
import { ActionButton } from "../../ui/controls.tsx";
import { DiffLines } from "../../ui/diff.tsx";
import { clientName, counted } from "../../ui/format.ts";
import { Card, Empty, Facts, Page } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/status.tsx";
import { Time } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";
import { useRuns } from "../workflows/run-list.tsx";
import { Grants } from "./grants.tsx";

const CHOICES = { once: "Allow once", session: "Allow for this session", always: "Always allow", deny: "Deny" };
/** More than this may not fit in the box, and what is out of sight must not pass unnoticed. */
const SEEN_AT_ONCE = { chars: 500, lines: 16 };

interface Approval {
  id: string;
  summary: string;
  detail: Record<string, unknown>;
  choices: (keyof typeof CHOICES)[];
  covers: { session?: string; always?: string };
  user: string;
  token: string | null;
  session: string;
  client: string;
  project: string | null;
  requested_at: string;
}

export function useApprovals(): Loading<{ approvals: Approval[] }> {
  return useTool(may("approval_list") && "approval_list", {}, { on: ["approval."], everyMs: 60_000, urgent: true });
}

/** All that is asked for. The heading has the tool's name, so only that is left out. */
function Detail({ summary, detail }: Approval): VNode {
  const { tool, arguments: args, diff, ...rest } = detail;
  const named = typeof tool === "string" && summary.includes(tool);
  const lines = Array.isArray(diff) && diff.every((line) => typeof line === "string") ? diff : undefined;
  const others = {
    ...(!named && tool !== undefined && { tool }),
    ...rest,
    ...(!lines && diff !== undefined && { diff }),
  };
  return (
    <>
      {Object.keys(others).length > 0 && <Value of={others} exact />}
      {inertJson(args ?? null) === "{}" ? (
        <p class="muted">It has no arguments.</p>
      ) : (
        args !== undefined && <Value of={args} exact />
      )}
      {lines && <DiffLines lines={lines} />}
    </>
  );
}

function Request({ approval, run }: { approval: Approval; run: { run: string; name?: string } | undefined }): VNode {
  const { id, summary, detail, choices, covers, user, token, client, project, session, requested_at } = approval;
  const answer = (decision: string) => async (): Promise<string> => {
    await call("approval_answer", { id, decision });
    document.querySelector("main")?.focus({ preventScroll: true });
    if (decision === "deny") return run ? "Denied. That step of the run fails." : "Denied.";
    return run ? "Allowed. The run goes on by itself." : "Allowed. It runs when the same call is made again.";
  };
  const text = inertJson(detail);
  const long = text.length > SEEN_AT_ONCE.chars || text.split(/\n|\\n/).length > SEEN_AT_ONCE.lines;
  const program = inertLine(clientName(client));
  return (
    <Card
      title={inertLine(summary)}
      actions={
        <small>
          <Time at={requested_at} />
        </small>
      }
    >
      <div class="stack">
        <Facts
          of={[
            ["Asked by", token ? `The access token “${inertLine(token)}”, from ${program}` : program],
            ["User", user !== me().user && user],
            ["Project", project && inertLine(project)],
            ["Workflow", run && <a href={href("workflows", run.run)}>{run.name ?? "Unsaved steps"}</a>],
            [
              "Session",
              session && user === me().user && may("session_summary") && (
                <a href={href("sessions", session)}>What it has done so far</a>
              ),
            ],
            ["Length", long && `${counted(text.length, "character")}: read to the end`],
          ]}
        />
        <Detail {...approval} />
        <div class="row">
          {choices.map((choice) => (
            <ActionButton
              key={choice}
              label={CHOICES[choice]}
              look={choice === "once" ? "primary" : undefined}
              work={answer(choice)}
            />
          ))}
        </div>
        <div>
          {(["session", "always"] as const).map(
            (choice) =>
              covers[choice] && (
                <p key={choice}>
                  <small>
                    <strong>{CHOICES[choice]}:</strong> {covers[choice]}
                  </small>
                </p>
              ),
          )}
        </div>
      </div>
    </Card>
  );
}

export function Approvals(): VNode {
  const waiting = useApprovals();
  const runs = useRuns({ limit: 200 }).data?.runs;
  return (
    <Page
      title="Approvals"
      about="Allowing once covers exactly what is shown."
      actions={may("chronicle_query") && <a href={href("audit", undefined, { about: "approval" })}>Audit trail</a>}
    >
      <Loaded from={waiting}>
        {({ approvals }) =>
          approvals.length > 0 ? (
            approvals.map((approval) => (
              <Request
                key={approval.id}
                approval={approval}
                run={runs?.find((run) => run.approvals?.includes(approval.id))}
              />
            ))
          ) : (
            <section class="card">
              <Empty title="Nothing is waiting">A call that needs your consent appears here at once.</Empty>
            </section>
          )
        }
      </Loaded>
      {may("grant_list") && <Grants />}
    </Page>
  );
}
