// Workflows: saved lists of tool calls whose runs survive a restart, with their triggers and the planning of tasks.

import type { Caller } from "../../core/caller.ts";
import type { TriggerEntry } from "../../core/config/schema.ts";
import type { SpineError } from "../../core/errors.ts";
import type { Feature, Services } from "../../core/feature.ts";
import type { Cancel } from "../../lib/clock.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import type { Stage } from "../../pipeline/stage.ts";
import type { AddWorkflows } from "../../pipeline/tool-registry.ts";
import type { WorkflowPorts } from "./parts.ts";
import { forgetInRuns, runExpiry } from "./runs/expiry.ts";
import { guard } from "./runs/guard.ts";
import { longCallStage } from "./runs/long-call-stage.ts";
import { CANCELLED } from "./runs/run-journal.ts";
import { cancelRunsOf, runsToTake, settingsOfUnfinished } from "./runs/run-table.ts";
import { type RunShare, type WorkflowParts, WorkflowRunner } from "./runs/workflow-runner.ts";
import type { Failure } from "./schemas.ts";
import { analyzeTask } from "./tools/coordination-analyze-task.ts";
import { executeTask } from "./tools/coordination-execute-task.ts";
import { workflowControl } from "./tools/workflow-control.ts";
import { workflowDelete } from "./tools/workflow-delete.ts";
import { workflowGet } from "./tools/workflow-get.ts";
import { workflowRun } from "./tools/workflow-run.ts";
import { workflowRuns } from "./tools/workflow-runs.ts";
import { workflowSave } from "./tools/workflow-save.ts";
import { workflowStatus } from "./tools/workflow-status.ts";
import { watchTriggers } from "./triggers/watch.ts";
import { WorkflowStore } from "./workflow-store.ts";
import { withWorkflowTools } from "./workflow-tools.ts";

export { awaitedApprovals, findRun, hasActiveRuns, isVisible } from "./runs/run-table.ts";
export type { RunView } from "./schemas.ts";

/** What a host needs in order to decide when a hub may end, and to end it cleanly. */
export interface RunControl {
  /** Makes this a part of the home's hub, which takes runs of any project, and fires triggers, as `share` says. */
  share(share: RunShare): void;
  /** Leaves further steps and triggers to the next hub. */
  pause(): void;
  /** Whether this process is executing a run. */
  anyActive(): boolean;
  /** Whether a run could go on, and no process has it. */
  anyDue(): boolean;
  /** The ids of the settings that the unfinished runs began with. */
  unfinished(): (string | undefined)[];
}

export interface WorkflowsFeature extends Feature {
  /** Commits a step's start, under its run's lock, just before each attempt. */
  guard: Stage;
  /** Turns a call of a `long` tool into a run when it takes longer than a client would wait. */
  longCallStage: Stage;
  addTools: AddWorkflows;
  /**
   * Starts a trigger's run, once for each occurrence. It resolves when the run is stored, or with the reason why it
   * could not start.
   */
  fire(entry: TriggerEntry, occurrence: string, event: JsonObject): Promise<SpineError | undefined>;
  /** False where another part of the hub fires the triggers. */
  firesTriggers(): boolean;
  /** Retries the trigger's run for that occurrence if it failed, and returns whether it did so. */
  retry(entry: TriggerEntry, occurrence: string): Promise<boolean>;
  /**
   * Returns "going" while that run goes on, or else its failure if it has one. With `again`, a retryable failure is
   * retried.
   */
  follow(entry: TriggerEntry, occurrence: string, again: boolean): Promise<"going" | Failure | undefined>;
  /** From now on this process takes over the runs of this caller's project. */
  serve(caller: Caller): void;
  runs: RunControl;
  /**
   * Erases the contents of runs that may quote these memories or pieces of evidence, inside the transaction in
   * progress.
   */
  eraseRunsQuoting(user: string | undefined, memoryIds: string[]): void;
  /** Cancels a user's runs, inside the transaction in progress. Other processes notice as they do any cancellation. */
  cancelRunsOf(user: string): void;
  /**
   * Call it before closing. A one-off command finishes its runs, and a long-lived process leaves them to the next one.
   */
  handOver(): Promise<void>;
}

/**
 * Builds the module. The hub puts its two stages in the pipeline, and saved workflows become tools through `addTools`.
 *
 * @example
 * const workflows = createWorkflows(services, ports);
 * // The same occurrence never starts a second run.
 * await workflows.fire({ on: "github.push", workflow: "note_release" }, deliveryId, { type: "github.push", data });
 */
export function createWorkflows(services: Services, ports: WorkflowPorts): WorkflowsFeature {
  const { host } = services;
  const store = new WorkflowStore(services);
  const runner = new WorkflowRunner(
    () => parts,
    () => import("./runs/start.ts"),
  );
  const parts: WorkflowParts = { ...services, ...ports, store, runner };
  ports.policy.onApproved((_subject, person) => runner.answered(person));
  let stopTriggers: Cancel | undefined;
  return {
    tools: [
      workflowRun(parts),
      workflowStatus(parts),
      workflowSave(parts),
      workflowControl(parts),
      workflowDelete(store),
      workflowGet(parts),
      workflowRuns(host.db),
      executeTask(parts),
      analyzeTask(parts),
    ],
    jobs: [runExpiry(host)],
    guard,
    longCallStage: longCallStage(parts),
    addTools: withWorkflowTools(parts),
    fire: async (...request) => (await import("./triggers/fire.ts")).fire(parts, ...request),
    firesTriggers: () => runner.firesTriggers,
    retry: async (...request) => (await import("./triggers/fire.ts")).retry(parts, ...request),
    follow: async (...request) => (await import("./triggers/fire.ts")).follow(parts, ...request),
    serve: (caller) => runner.serve(caller),
    runs: {
      share(share) {
        runner.share = share;
      },
      pause() {
        stopTriggers?.();
        runner.pause();
      },
      anyActive: () => runner.active.size > 0,
      anyDue: () => runsToTake(parts).length > 0,
      unfinished: () => settingsOfUnfinished(host.db),
    },
    eraseRunsQuoting: (user, memoryIds) => forgetInRuns(host.db, user, memoryIds),
    cancelRunsOf(user) {
      for (const id of cancelRunsOf(services, user)) runner.active.get(id)?.journal.stop(CANCELLED);
    },
    start() {
      runner.start();
      stopTriggers = watchTriggers(parts);
    },
    handOver() {
      stopTriggers?.();
      return runner.close();
    },
  };
}
