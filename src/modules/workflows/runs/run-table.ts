import { type Caller, lastingToken } from "../../../core/caller.ts";
import { SpineError } from "../../../core/errors.ts";
import type { Services } from "../../../core/feature.ts";
import type { Database } from "../../../core/host/database.ts";
import { isLocked } from "../../../db/locks.ts";
import { isoTime } from "../../../lib/clock.ts";
import { clip } from "../../../lib/json/json.ts";
import type { RunParts } from "../parts.ts";
import type { ListedRun, RunStatus } from "../schemas.ts";

export interface NewRun {
  id: string;
  user: string;
  key: string | null;
  request: string | null;
  name: string | null;
  task: string | null;
  triggered: number;
  quoting: number;
  starter: string;
  place: string;
  outline: string;
}

export interface Run extends NewRun {
  status: RunStatus;
  approvals: string;
  keeper: string | null;
  erased: number;
  created_at: number;
  updated_at: number;
}

export type Outline = { tool: string; output?: string; after?: number[] }[];

/** The place of runs that came over the network or from a trigger. They have no folder, so any process will do. */
export const ANYWHERE = "*";

export function placeOf({ platform, project }: Caller): string {
  return platform === "web" ? ANYWHERE : (project?.id ?? "");
}

export const lockName = (run: string): string => `run:${run}`;

export function insertRun({ host, events }: Services, fields: NewRun): Run {
  const now = host.clock.now();
  const values = { ...fields, status: "running", created_at: now, updated_at: now };
  const names = Object.keys(values);
  const sql = `INSERT INTO workflow_runs (${names.join()}) VALUES (${names.map(() => "?").join()}) RETURNING *`;
  events.publish("workflow.started", { run: fields.id, name: fields.name }, fields.user);
  return host.db.get<Run>(sql, ...Object.values(values)) as Run;
}

/** Sets a run's status and publishes the event. Call it inside a transaction. */
export function setStatus({ host, events }: Services, run: Run, status: RunStatus, approvals: string[] = []): void {
  const sql = "UPDATE workflow_runs SET status = ?, approvals = ?, updated_at = ? WHERE id = ?";
  host.db.run(sql, status, JSON.stringify(approvals), host.clock.now(), run.id);
  events.publish(`workflow.${status === "running" ? "resumed" : status}`, { run: run.id, name: run.name }, run.user);
}

/** Cancels a user's unfinished runs, and returns their ids. Call it inside a transaction. */
export function cancelRunsOf(services: Services, user: string): string[] {
  const sql = "SELECT * FROM workflow_runs WHERE user = ? AND status IN ('running', 'waiting', 'needs_attention')";
  const runs = services.host.db.all<Run>(sql, user);
  for (const run of runs) setStatus(services, run, "cancelled");
  return runs.map(({ id }) => id);
}

export function findRun(db: Database, id: string): Run | undefined {
  return db.get<Run>("SELECT * FROM workflow_runs WHERE id = ?", id);
}

export function runWithKey(db: Database, user: string, key: string): Run | undefined {
  return db.get<Run>("SELECT * FROM workflow_runs WHERE user = ? AND key = ?", user, key);
}

/** A token or trigger that is limited to some tools must not read, or set going, what a wider one started. */
export function isVisible(caller: Caller, run: Run): boolean {
  const { user, tools } = caller;
  if (run.user !== user || !tools) return run.user === user;
  const starter: Caller = JSON.parse(run.starter);
  return lastingToken(starter) === lastingToken(caller) && String(starter.tools) === String(tools);
}

export function requireRun(db: Database, caller: Caller, id: string): Run {
  const run = findRun(db, id.trim());
  if (run && isVisible(caller, run)) return run;
  throw new SpineError("not_found", `There is no run "${clip(id, 80)}".`, {
    hint: "workflow_status lists the latest.",
  });
}

interface RunFilter {
  name?: string;
  /** Only runs that began before the one with this id. */
  before?: string;
}

export function latestRuns(db: Database, caller: Caller, limit: number, { name, before }: RunFilter = {}): Run[] {
  const sql = `SELECT * FROM workflow_runs WHERE user = ? AND name IS coalesce(?, name) AND id < ?
    ORDER BY id DESC LIMIT ?`;
  // Every id sorts before "~".
  return db.all<Run>(sql, caller.user, name ?? null, before ?? "~", limit).filter((run) => isVisible(caller, run));
}

export function listedRun({ id, name, status, created_at, approvals }: Run): ListedRun {
  const waitsFor = status === "waiting" ? JSON.parse(approvals) : undefined;
  return { run: id, name: name ?? undefined, status, started_at: isoTime(created_at), approvals: waitsFor };
}

export function countRunning(db: Database, user: string): number {
  const sql =
    "SELECT total(status = 'running') AS n FROM workflow_runs WHERE status IN ('running', 'waiting') AND user = ?";
  return db.get<{ n: number }>(sql, user)?.n ?? 0;
}

export function settingsOfUnfinished(db: Database): (string | undefined)[] {
  const sql = "SELECT DISTINCT starter ->> 'settings' AS id FROM workflow_runs WHERE status IN ('running', 'waiting')";
  return db.all<{ id: string | null }>(sql).map(({ id }) => id ?? undefined);
}

/** Returns the runs in these places, or in any, that no process holds and that could go on. */
export function runsToTake({ host, policy }: RunParts, places?: string[]): Run[] {
  const sql = `SELECT * FROM workflow_runs
    WHERE status IN ('running', 'waiting') AND (? OR place IN (SELECT value FROM json_each(?)))`;
  const canGoOn = ({ status, approvals }: Run): boolean =>
    status === "running" || JSON.parse(approvals).some((id: string) => !policy.isPending(id));
  // The process in `keeper` has the run's off-disk values in memory, so no other takes the run while it lives.
  const isHeld = ({ id, keeper }: Run): boolean =>
    isLocked(host, lockName(id)) || (keeper !== null && keeper !== host.instance && host.isRunning(keeper));
  return host.db
    .all<Run>(sql, Number(!places), JSON.stringify(places ?? []))
    .filter((run) => canGoOn(run) && !isHeld(run));
}

/** Whether a run that needs no particular machine is running, or is waiting with values in this process's memory. */
export function hasActiveRuns(db: Database, instance: string): boolean {
  const sql = `SELECT 1 FROM workflow_runs
    WHERE status IN ('running', 'waiting') AND place = ? AND (status = 'running' OR keeper = ?) LIMIT 1`;
  return db.get(sql, ANYWHERE, instance) !== undefined;
}

/** Returns the ids of the approvals awaited by runs that need no particular machine. */
export function awaitedApprovals(db: Database): string[] {
  const sql = `SELECT asked.value AS id FROM workflow_runs r, json_each(r.approvals) asked
    WHERE r.status IN ('running', 'waiting') AND r.status = 'waiting' AND r.place = ?`;
  return db.all<{ id: string }>(sql, ANYWHERE).map(({ id }) => id);
}
