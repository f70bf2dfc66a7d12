import { messageOf } from "../../core/errors.ts";
import type { Host } from "../../core/host.ts";
import { VERSION } from "../../core/version.ts";
import type { TrainingCall } from "../sessions/training-calls.ts";
import { type PastSession, toStep } from "./history.ts";
import type { Pause } from "./learning/descent.ts";
import type { Outcome } from "./learning/learner.ts";
import { LEARNERS } from "./learning/learners.ts";
import { before, type Step } from "./learning/steps.ts";
import type { ModelRecord } from "./model-table.ts";
import { WINDOW } from "./shapes.ts";
import { loadModel } from "./weights.ts";

/** By a call's id and the number of calls before it that the model saw. Null where the model does not judge the call. */
type Replayed = Map<string, Outcome | null>;

const steps = new WeakMap<TrainingCall, Step>();

function stepFor(call: TrainingCall): Step {
  const step = steps.get(call) ?? toStep(call);
  steps.set(call, step);
  return step;
}

function readKept({ db }: Host, { id }: ModelRecord): Replayed {
  const sql = "SELECT outcomes FROM pattern_replays WHERE model = ? AND version = ?";
  return new Map(JSON.parse(db.get<{ outcomes: string }>(sql, id, VERSION)?.outcomes ?? "[]"));
}

function keep({ db, log }: Host, { id }: ModelRecord, replayed: Replayed): void {
  try {
    const sql = "INSERT OR REPLACE INTO pattern_replays SELECT id, user, ?, ? FROM pattern_models WHERE id = ?";
    db.run(sql, VERSION, JSON.stringify([...replayed]), id);
  } catch (error) {
    log("warn", "A model's replay could not be kept", { error: messageOf(error) });
  }
}

/**
 * What a model would have said at the time of each call made since it was. Neither a model nor a past call changes, so
 * the outcomes are kept, and only new calls are replayed.
 */
export async function liveOutcomes(
  host: Host,
  record: ModelRecord,
  past: PastSession<TrainingCall>[],
  pause: Pause,
): Promise<Outcome[]> {
  const learner = LEARNERS[record.type];
  const kept = readKept(host, record);
  const replayed: Replayed = new Map();
  let model: unknown;
  for (const { calls } of past) {
    const first = calls.findLastIndex(({ at }) => at <= record.created_at) + 1;
    for (const [index, call] of calls.entries()) {
      if (index < first) continue;
      const key = `${call.id} ${Math.min(index, WINDOW)}`;
      let outcome = kept.get(key);
      if (outcome === undefined) {
        model ??= loadModel(host, record);
        const step = stepFor(call);
        outcome = learner.uses(step)
          ? learner.judge(model, record.method, before(calls, index).map(stepFor), step)
          : null;
        await pause();
      }
      replayed.set(key, outcome);
    }
  }
  if (model !== undefined) keep(host, record, replayed);
  return [...replayed.values()].filter((outcome) => outcome !== null);
}
