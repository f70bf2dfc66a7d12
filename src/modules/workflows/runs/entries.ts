import type { Database } from "../../../core/host/database.ts";
import { REDACTED } from "../../../core/redaction/redactor.ts";
import { parseExact } from "../../../lib/json/exact-json.ts";
import { characterBoundary } from "../../../lib/json/json.ts";
import { MAX } from "../limits.ts";
import type { Failure, StepStatus } from "../schemas.ts";
import type { Run } from "./run-table.ts";

// At three bytes a character, a piece stays under a Durable Object's 2 MB row.
const PIECE_CHARS = 500_000;

/** The paths of the entries that are not steps. A step's is its number, then `.` for an item or `!` for an undo. */
export const PLAN = "plan";
export const INPUTS = "inputs";
export const END = "end";

export interface State {
  status: StepStatus;
  /** True when the call is safe to send again. */
  safe?: boolean;
  /** True when the status is that of one of its items or nested steps. */
  derived?: boolean;
  /** True when it failed and the run went on. */
  tolerated?: boolean;
  /** Something that is not safe to repeat has succeeded, even if the step then failed. */
  tookEffect?: boolean;
  approval?: string;
  /** Why it was skipped: on request, by its condition, or for lack of the output of the step with this index. */
  skipped?: "request" | "condition" | number;
  /** How far a long tool has come. */
  progress?: { done: number; total?: number };
  /** The memories that its result named. */
  memories?: string[];
  /** Some or all of its value has been replaced by `REDACTED`. */
  partial?: boolean;
  /** How many pieces follow the first. */
  more?: number;
}

export interface Contents {
  value?: unknown;
  error?: Failure;
}

export type Entry = State & Contents;

export function inPieces(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = characterBoundary(text, start + PIECE_CHARS);
    pieces.push(text.slice(start, end));
  }
  return pieces;
}

/** Only the first piece has the entry's state, so the others count for nothing until that is written. */
export function writePiece(db: Database, run: Run, path: string, piece: number, text?: string, state?: State): void {
  const sql = "INSERT OR REPLACE INTO workflow_journal VALUES (?, ?, ?, ?, ?, ?)";
  db.run(sql, run.id, path, piece, run.user, state ? JSON.stringify(state) : null, text ?? null);
}

export function deleteEntry(db: Database, run: string, path: string): void {
  db.run("DELETE FROM workflow_journal WHERE run = ? AND path = ?", run, path);
}

/** A run's entries by path. `held` has the contents that this process kept off the disk. */
export function readEntries(db: Database, run: string, held?: Map<string, Contents>): Map<string, Entry> {
  const rows = db.all<{ path: string; state: string; contents: string | null }>(
    "SELECT path, state, contents FROM workflow_journal WHERE run = ? AND piece = 0",
    run,
  );
  const entries = new Map<string, Entry>();
  for (const { path, state, contents } of rows) {
    const { more = 0, ...flags }: State = JSON.parse(state);
    const sql =
      "SELECT contents FROM workflow_journal WHERE run = ? AND path = ? AND piece BETWEEN 1 AND ? ORDER BY piece";
    const rest = more > 0 ? db.all<{ contents: string }>(sql, run, path, more) : [];
    const text = rest.length === more ? [contents, ...rest.map((piece) => piece.contents)].join("") : "";
    const entry: Entry = { ...flags, ...(text ? parseExact<Contents>(text) : { partial: true }) };
    if (!text && entry.status === "completed") entry.value = REDACTED;
    const whole = entry.partial ? held?.get(path) : undefined;
    entries.set(path, whole ? { ...entry, ...whole, partial: false } : entry);
  }
  return entries;
}

const RUNS_HELD = 1000;

/** Holds the values that runs must keep off the disk, for as long as this process lives and has room. */
export class InMemoryRunValues {
  readonly #runs = new Map<string, { contents: Map<string, Contents>; chars: number }>();
  #chars = 0;

  of(run: string): Map<string, Contents> | undefined {
    return this.#runs.get(run)?.contents;
  }

  runs(): string[] {
    return [...this.#runs.keys()];
  }

  keep(run: string, path: string, contents: Contents, chars: number): void {
    const held = this.#runs.get(run) ?? { contents: new Map(), chars: 0 };
    this.#runs.set(run, held);
    held.contents.set(path, contents);
    held.chars += chars;
    this.#chars += chars;
    for (const oldest of this.#runs.keys()) {
      if (this.#chars <= MAX.charsInRun && this.#runs.size <= RUNS_HELD) return;
      if (oldest !== run) this.drop(oldest);
    }
  }

  drop(run: string): void {
    this.#chars -= this.#runs.get(run)?.chars ?? 0;
    this.#runs.delete(run);
  }
}
