import type { Caller } from "../../../core/caller.ts";
import { messageOf, SpineError } from "../../../core/errors.ts";
import { type Cancel, every, SECOND, unlessAborted, within } from "../../../lib/clock.ts";
import type { RunParts } from "../parts.ts";
import { InMemoryRunValues } from "./entries.ts";
import type { RunExecution } from "./run-execution.ts";
import { ANYWHERE, placeOf, type Run, runsToTake } from "./run-table.ts";

const POLL_EVERY = SECOND;
// Clients kill a server about two seconds after they close its input.
const GRACE_MS = 1500;

export interface WorkflowParts extends RunParts {
  runner: WorkflowRunner;
}

/** Which work falls to one part of a hub whose clients differ in their settings. */
export interface RunShare {
  takes(settings: string | undefined): boolean;
  firesTriggers(): boolean;
}

/** Loads the code that executes runs, so that a process with none to execute never loads it. */
type LoadExecutor = () => Promise<{ takeOver(parts: WorkflowParts, id: string): void }>;

/** Tracks the runs that this process executes, and polls for runs that have lost their owner. */
export class WorkflowRunner {
  readonly active = new Map<string, RunExecution>();
  readonly held = new InMemoryRunValues();
  /** False for a one-off command, which polls for no work, and stays until what it has begun is done. */
  longLived = false;
  closing = false;
  /** Set in the home's hub. Any other process takes only the runs of the places that it serves. */
  share: RunShare | undefined;
  readonly #parts: () => WorkflowParts;
  readonly #places = new Set<string>();
  #paused = false;
  readonly #interrupted = new AbortController();
  #polling: Promise<void> = Promise.resolve();
  #stopPolling: Cancel | undefined;

  constructor(
    parts: () => WorkflowParts,
    private readonly loadExecutor: LoadExecutor,
  ) {
    this.#parts = parts;
  }

  start(): void {
    this.longLived = true;
    this.#places.add(ANYWHERE);
    this.#stopPolling = every(this.#parts().host.clock, POLL_EVERY, () => this.takeOverDue());
  }

  /** From now on this process takes over the runs of this caller's project. */
  serve(caller: Caller): void {
    this.#places.add(placeOf(caller));
  }

  get firesTriggers(): boolean {
    return this.share?.firesTriggers() ?? true;
  }

  /** Takes no more runs, and lets each that it has finish the steps on their way and no others. */
  pause(): void {
    this.#paused = true;
    for (const { calls } of this.active.values()) calls.pausing = true;
  }

  /**
   * A person has approved a request. `spine approve` carries on by itself with what the command line started, since
   * there may be no other process to do it.
   */
  answered(person: Caller): void {
    if (!this.longLived) this.serve(person);
    const { client } = person;
    void this.takeOverDue(
      (run) => this.longLived || (run.status === "waiting" && JSON.parse(run.starter).client === client),
    );
  }

  /** Takes over the runs that are due and wanted. It never rejects. */
  takeOverDue(wanted: (run: Run) => boolean = () => true): Promise<void> {
    const parts = this.#parts();
    this.#polling = this.#polling
      .then(async () => {
        if (this.#paused) return;
        const { share } = this;
        const isOwn = ({ keeper, starter }: Run): boolean =>
          !share || keeper === parts.host.instance || share.takes(JSON.parse(starter).settings);
        const due = runsToTake(parts, share ? undefined : [...this.#places]).filter(
          (run) => !this.active.has(run.id) && isOwn(run) && wanted(run),
        );
        if (due.length === 0) return;
        const { takeOver } = await this.loadExecutor();
        for (const { id } of due) if (!this.#paused) takeOver(parts, id);
      })
      .catch((error: unknown) => parts.host.log("warn", "A run could not be taken over", { error: messageOf(error) }));
    return this.#polling;
  }

  track(execution: RunExecution): void {
    const { id } = execution.journal.run;
    this.active.set(id, execution);
    void execution.finished.then(() => this.active.delete(id));
  }

  /** Stops waiting for runs, because the person has interrupted a one-off command. */
  interrupt(): void {
    this.#interrupted.abort();
  }

  /** Lets the steps on their way finish if they are quick, and leaves the rest of each run to the next process. */
  async close(): Promise<void> {
    const { db, clock, instance } = this.#parts().host;
    const finished = (): Promise<unknown> => Promise.all([...this.active.values()].map((one) => one.finished));
    this.#stopPolling?.();
    await this.#polling;
    if (!this.longLived) await unlessAborted(finished(), this.#interrupted.signal).catch(() => undefined);
    this.closing = true;
    this.pause();
    await within(clock, GRACE_MS, finished());
    for (const { journal } of this.active.values()) journal.stop(new SpineError("unavailable", "Spine was stopped."));
    await within(clock, GRACE_MS, finished());
    for (const run of this.held.runs())
      db.run("UPDATE workflow_runs SET keeper = NULL WHERE id = ? AND keeper = ?", run, instance);
  }
}
