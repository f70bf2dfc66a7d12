import type { VNode } from "preact";
import { may } from "../../api/account.ts";
import type { Failure } from "../../api/request.ts";
import { href } from "../../state/route.ts";
import { duration } from "../../ui/format.ts";
import { Facts } from "../../ui/layout.tsx";
import { ToolResult } from "../../ui/result.tsx";
import { Problem, Status } from "../../ui/status.tsx";
import { Time } from "../../ui/time.tsx";

export interface Outcome {
  at: string;
  /** The hub's own error. A tool's is in its result. */
  failure?: Failure;
  ok: boolean;
  report: { ms?: number; attempts?: number; cache?: string; notices?: string[]; mcp?: boolean };
  body: { run?: unknown; status?: unknown };
}

export function OutcomeView({ at, ok, failure, report, body }: Outcome): VNode {
  const waits = failure?.type === "approval_required";
  // A call that starts a run succeeds whatever becomes of that run.
  const run = !report.mcp && typeof body.run === "string" ? body.run : undefined;
  const status = waits ? "waiting" : run && typeof body.status === "string" ? body.status : ok ? "ok" : "failed";
  return (
    <div class="stack">
      <Facts
        of={[
          ["Outcome", <Status key="outcome" of={status} />],
          ["When", <Time key="when" at={at} exact />],
          ["Took", duration(report.ms)],
          ["Attempts", (report.attempts ?? 0) > 1 && report.attempts],
          ["Cache", report.cache !== "miss" && report.cache],
          ["Run", run && may("workflow_status") && <a href={href("workflows", run)}>See its steps</a>],
        ]}
      />
      {report.notices && <p class="callout warn">{report.notices.join("\n")}</p>}
      {waits ? (
        <p class="callout warn">
          It has not run, because it needs approval. Once that is given, run it again.{" "}
          {may("approval_list") && <a href={href("approvals")}>Go to Approvals</a>}
        </p>
      ) : failure ? (
        <Problem of={failure} />
      ) : (
        <ToolResult of={body} />
      )}
    </div>
  );
}
