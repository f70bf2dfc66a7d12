import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { call, type Failure } from "../../api/request.ts";
import { useTool } from "../../api/use-data.ts";
import { href, useQuery } from "../../state/route.ts";
import { ActionButton, Confirm } from "../../ui/controls.tsx";
import { sentenceOf } from "../../ui/failure-text.ts";
import { capital, counted, words } from "../../ui/format.ts";
import { Card, Page } from "../../ui/layout.tsx";
import { ToolResult } from "../../ui/result.tsx";
import { Loaded, Status, toneOf } from "../../ui/status.tsx";
import { fullTime } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";
import type { WrittenStep } from "./definition.ts";
import { Graph, type Step } from "./graph.tsx";
import { StepSettings } from "./step-settings.tsx";

interface Run {
  run: string;
  name?: string;
  status: string;
  steps: Step[];
  outputs: Record<string, unknown>;
  result?: unknown;
  error?: Failure;
}

/** The result of `workflow_get` for a run. */
interface Start {
  saved?: boolean;
  steps?: WrittenStep[];
  given?: Record<string, unknown>;
  started_at?: string;
}

type Control = (action: "retry" | "skip" | "cancel", step?: number) => Promise<void>;

const STOPPED = ["failed", "waiting", "needs_attention"];
const list = new Intl.ListFormat("en");

/** "Step 2" or "Steps 1 and 2": those that have this status. */
function stepsThatAre(status: string, steps: Step[]): string | undefined {
  const numbers = steps.flatMap((step, index) => (step.status === status ? String(index + 1) : []));
  return numbers.length > 0 ? `Step${numbers.length > 1 ? "s" : ""} ${list.format(numbers)}` : undefined;
}

function explanationOf({ status, steps, error }: Run): string {
  const which = stepsThatAre(status, steps);
  const cause = steps.find((step) => step.status === status)?.error ?? error;
  const count = (wanted: string): number => steps.filter((step) => step.status === wanted).length;
  if (status === "failed") return `${which ? `${which} failed. ` : ""}${cause ? sentenceOf(cause) : ""}`;
  if (status === "waiting") return `${which} must be approved first. The run then goes on by itself.`;
  if (status === "needs_attention")
    return `${which} may or may not have taken effect. Find out: skip it if it did, and retry if it did not.`;
  const others = ["skipped", "failed"].filter(count).map((other) => `, ${count(other)} ${other}`);
  return `${count("completed")} of ${counted(steps.length, "step")} done${others.join("")}.`;
}

/** What the user last did to the run, and how it stood before. */
interface LastAction {
  said: string;
  retried?: Run;
}

/** A run may go on in another process after the reply, so a retry's outcome is read from how it stands now. */
function outcomeOf({ said, retried }: LastAction, now: Run): string {
  if (!retried || now === retried || now.status === "running") return said;
  const again = now.steps.map((step, index) =>
    retried.steps[index]?.status === "failed" ? step : { tool: "", status: "" },
  );
  const failed = stepsThatAre("failed", again);
  if (!failed) return said;
  return again.some(({ error }) => error?.type === "denied")
    ? `${said} ${failed}: still not allowed.`
    : `${said} ${failed} failed again.`;
}

function StepCard({
  run,
  index,
  written,
  control,
}: {
  run: Run;
  index: number;
  written?: WrittenStep;
  control?: Control;
}): VNode {
  const { tool, status, output, error, reason } = run.steps[index] as Step;
  const value = output ? run.outputs[output] : index === run.steps.length - 1 ? run.result : undefined;
  const skippable =
    control && STOPPED.includes(run.status) && STOPPED.includes(status) && written?.onError !== "continue";
  return (
    <Card
      title={
        <>
          Step {index + 1}: <code>{tool}</code>
        </>
      }
      actions={<Status of={status} tone={status === "pending" ? "plain" : undefined} />}
    >
      <div class="stack">
        {error && <p class="callout bad">{sentenceOf(error)}</p>}
        {reason && <p>{reason}</p>}
        {skippable && (
          <div class="row">
            <ActionButton key={index} label="Skip this step" work={() => control("skip", index + 1)} />
          </div>
        )}
        {written && <StepSettings {...written} />}
        {value !== undefined && <h3>Result</h3>}
        {value !== undefined && <ToolResult key={index} of={value} />}
      </div>
    </Card>
  );
}

function Progress({ run, start, control }: { run: Run; start: Start; control?: Control }): VNode {
  const { status, steps } = run;
  const [chosen, choose] = useQuery("step");
  const current = steps.findIndex((step) => step.status === status && status !== "completed");
  const picked = steps[Number(chosen) - 1] ? Number(chosen) - 1 : current === -1 ? steps.length - 1 : current;
  return (
    <div class="columns">
      <div class="stack">
        <Card title="Steps">
          <Graph steps={steps} picked={picked} onPick={(index) => choose(String(index + 1))} />
        </Card>
        {start.given && Object.keys(start.given).length > 0 && (
          <Card title="Inputs">
            <div class="stack">
              <Value of={start.given} />
            </div>
          </Card>
        )}
      </div>
      {steps[picked] && <StepCard run={run} index={picked} written={start.steps?.[picked]} control={control} />}
    </div>
  );
}

export function RunPage({ id }: { id: string }): VNode {
  const loading = useTool<Run>("workflow_status", { run: id }, { on: ["workflow.", "call."], everyMs: 3000 });
  const start = useTool<Start>(may("workflow_get") && "workflow_get", { run: id }).data ?? {};
  const [lastAction, setLastAction] = useState<LastAction | undefined>(undefined);
  const { data } = loading;
  const control: Control = async (action, step) => {
    setLastAction(undefined);
    await call("workflow_control", { run: id, action, step });
    const at = new Date().toLocaleTimeString();
    if (action === "retry") setLastAction({ said: `Retried at ${at}.`, retried: data });
    if (action === "skip") setLastAction({ said: `Step ${step} was skipped at ${at}.` });
  };
  const steers = may("workflow_control") && data && data.status !== "completed" && data.status !== "cancelled";
  const actions = steers && (
    <>
      {(data.status === "failed" || data.status === "needs_attention") && (
        <ActionButton label="Retry" work={() => control("retry")} />
      )}
      <Confirm label="Cancel run" what={`of ${data.name ?? "these steps"}`} work={() => control("cancel")}>
        It cannot be resumed, and what its steps have done stays done.
      </Confirm>
    </>
  );
  return (
    <Page
      title={data?.name ? `Run of ${data.name}` : "Run"}
      about={start.started_at && `Started ${fullTime(start.started_at)}`}
      back={start.saved && data?.name ? [data.name, href("workflows", data.name)] : ["Workflows", href("workflows")]}
      actions={actions}
    >
      <Loaded from={loading}>
        {(run) => (
          <>
            <div class={`callout ${toneOf(run.status)}`} role="status">
              <p>
                <strong>{capital(words(run.status))}.</strong> {explanationOf(run)}{" "}
                {run.status === "waiting" && may("approval_list") && <a href={href("approvals")}>Review the request</a>}
              </p>
              {lastAction && <p>{outcomeOf(lastAction, run)}</p>}
            </div>
            <Progress run={run} start={start} control={steers ? control : undefined} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
